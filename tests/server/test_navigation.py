from lsprotocol import types


def test_hover_on_a_key_shows_its_type_and_who_uses_it(desk):
    assert desk.hover("app.py", "when(dr¦aft__isnot").split("\n\n") == [
        "```python\nTicket.draft: str | None = None\n```",
        "Read by: `write`, `send`",
        "Required by: `send`",
        "Written by: `write`, `send`",
        "Tested on: `write → write`, `write → deliver`",
        "In the initial state",
    ]


def test_hover_on_an_action_shows_its_contract_and_edges(desk):
    assert desk.hover("app.py", '"write", "del¦iver", when').split("\n\n") == [
        '```python\ndeliver: reads=[], writes=["draft"], requires=["draft"]\n```',
        "In: `write → deliver if when(draft__isnot=None)`",
    ]
    assert "Out: `listen → write`\n\nThe entrypoint" in desk.hover("steps.py", "def li¦sten")


def test_other_strings_have_no_hover(desk):
    assert desk.hover("steps.py", '"status": "dr¦aft"') is None
    assert desk.hover("steps.py", '"step": "wr¦ite"') is None


def test_a_string_leads_to_the_field_or_the_action(desk):
    field = ["models.py: «draft»: str | None = None"]
    assert desk.definitions("steps.py", 'state.get("¦draft")') == field
    assert desk.definitions("app.py", "len(dra¦ft)") == field
    assert desk.definitions("app.py", '"deliver¦"], inputs') == [
        "steps.py: def «send»(state: Ticket) -> Ticket:"
    ]


def test_a_field_leads_to_every_use(desk):
    assert desk.references("models.py", "r¦ounds: int", with_definitions=False) == [
        'app.py: ("write", "write", expr("len(draft) < 9 and «rounds» < 3")),',
        'steps.py: @action(reads=["question", "draft"], writes=["draft", "«rounds»"], '
        'tags=["slow"])',
        "steps.py: return state.update(draft=last_draft(state) + "
        'state["question"]).increment(«rounds»=1)',
    ]


def test_an_action_leads_to_every_use(desk):
    assert desk.references("steps.py", "def ¦listen") == [
        "app.py: from steps import «listen», send, write",
        "app.py: .with_actions(«listen», write, deliver=send)",
        'app.py: ("«listen»", "write"),',
        'app.py: .with_entrypoint("«listen»")',
        'steps.py: def «listen»(state: State[Ticket], text: str, channel: str = "mail") '
        "-> State[Ticket]:",
    ]


def test_a_key_without_a_model_is_defined_where_it_is_written(edit):
    editor = edit(
        {
            "app.py": """
                from typedburr import *
                TOTAL = "total"
                @action([], [TOTAL])
                def add(state): return state.update(**{TOTAL: 1})
                @action(["total"], [])
                def show(state): return state
                ApplicationBuilder().with_actions(add, show).build()
            """
        }
    )
    assert editor.definitions("app.py", '["¦total"]')[0] == "app.py: @action([], [«TOTAL»])"


def test_a_file_need_not_be_open(desk):
    document = types.TextDocumentIdentifier(desk.uri("models.py"))
    answer = desk.ask(types.TEXT_DOCUMENT_HOVER, types.HoverParams(document, types.Position(4, 5)))
    assert "Ticket.question: str" in answer.contents.value


def test_an_unsaved_edit_of_one_file_is_in_the_answers_about_another(desk):
    assert "Written by: `listen`" in desk.hover("models.py", "¦question")
    desk.open("steps.py")
    desk.hover("models.py", "¦question")
    desk.replace("steps.py", "def listen", "def hear")
    assert "Written by: `hear`" in desk.hover("models.py", "¦question")
    desk.replace("models.py", "question: str", "question: bytes")
    assert "question: bytes" in desk.hover("steps.py", '["¦question"]')


def test_a_change_on_disk_is_in_the_next_answer(desk, tmp_path):
    assert "Written by: `listen`" in desk.hover("models.py", "¦question")
    (tmp_path / "steps.py").write_text(desk.text("steps.py").replace("def listen", "def hear"))
    desk.changed_on_disk("steps.py")
    assert "Written by: `hear`" in desk.hover("models.py", "¦question")


def test_a_use_in_a_hook_leads_to_the_key_and_to_the_action(desk):
    text = """
class Audit:
    def post_run_step(self, *, state, action, draft, **rest):
        print(state["draft"], action.name == "write", draft, "write")
"""
    desk.open("hooks.py", text)
    assert "Ticket.draft" in desk.hover("hooks.py", '["¦draft"]')
    assert desk.definitions("hooks.py", '== "¦write"')[0].startswith("steps.py: def «write»")
    assert desk.rename("hooks.py", '["¦draft"]', "new") == desk.rename("models.py", "¦draft", "new")
    assert desk.hover("hooks.py", '¦draft, "write"') is desk.hover("hooks.py", ', "¦write"') is None
