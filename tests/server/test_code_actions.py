FIX_ALL = "typedburr: fix all"


def test_a_fix_is_offered_on_the_line_of_its_finding(desk):
    clean = desk.text("steps.py")
    desk.open("steps.py", clean.replace('["question", "draft"]', '["draft"]'))
    assert desk.code_actions("steps.py", "def ¦listen", only=["quickfix"]) == {}
    fix, ignore = desk.code_actions("steps.py", 'state["¦question"]', only=["quickfix"]).values()
    assert fix.is_preferred
    assert list(fix.diagnostics) == desk.diagnostics("steps.py")
    assert desk.after(fix.edit) == {
        "steps.py": clean.replace('["question", "draft"]', '["draft", "question"]')
    }
    assert ignore.title == "Ignore undeclared-read on this line"
    ignoring = desk.after(ignore.edit)["steps.py"]
    assert "increment(rounds=1)  # typedburr: ignore[undeclared-read]\n" in ignoring
    desk.replace("steps.py", desk.text("steps.py"), ignoring)
    assert desk.findings("steps.py") == []


def test_fix_all_makes_the_fixes_that_others_bring_out_and_keeps_the_line_ends(edit):
    editor = edit({"pyproject.toml": "[tool.typedburr]\nunsafe-fixes = true"})
    text = (
        "from typedburr import action\r\n"
        '@action(reads=["é😀"], writes=[])  # 😀\r\n'
        "def step(state):\r\n"
        '    state.update(total=state["price"])\r\n'
        "    return state\r\n"
    )
    editor.open("step.py", text)
    before = editor.findings("step.py")
    [fix_all] = editor.code_actions("step.py", "¦from", only=["source.fixAll"]).values()
    assert editor.after(fix_all.edit) == {
        "step.py": text.replace('"é😀"], writes=[]', '"é😀", "price"], writes=["total"]').replace(
            "    state.update", "    state = state.update"
        )
    }
    editor.replace("step.py", "# 😀", "# 😀")
    assert editor.findings("step.py") == before  # only offered, not made


def test_fix_all_leaves_a_guess_to_its_own_action(desk):
    desk.open("app.py")
    clean = desk.text("app.py")
    desk.replace("app.py", '("listen", "write")', '("listen", "wirte")')
    actions = desk.code_actions("app.py", '"wi¦rte"')
    assert FIX_ALL not in actions
    guess = next(iter(actions.values()))
    assert not guess.is_preferred
    assert desk.after(guess.edit) == {"app.py": clean}


def test_a_clean_file_has_no_actions(desk):
    assert desk.code_actions("steps.py", "def ¦write") == {}
