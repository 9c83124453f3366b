"""The server in Neovim, and the extension in code-server in Chromium. Run by ``make editors``.

With ``SCREENSHOT=docs/editor.png`` it takes the manual's picture anew.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.markers import write

ROOT = Path(__file__).parents[2]
MISTAKE = '"answer" reads "reply"'
PATIENCE = 45_000

IN_NEOVIM = """
local function wait_for(what, holds) assert(vim.wait(30000, holds), what) end
vim.cmd.edit("bot.py")
wait_for("a finding", function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
local underlined = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.lnum,
  found.end_col, {})
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true, filter = function(each) return each.isPreferred end })
wait_for("the fix", function() return #vim.diagnostic.get(0) == 0 end)
vim.fn.search("topic=topic")
vim.lsp.buf.rename("subject")
wait_for("the rename", function() return vim.fn.search("subject", "n") > 0 end)
vim.cmd.write()
vim.fn.writefile({ vim.json.encode({ found.message, underlined[1] }) }, "seen.json")
"""


@pytest.fixture
def project(tmp_path):
    """The tutorial's bot with a mistake in it, and with this environment as its ``.venv``."""
    text = (ROOT / "docs/examples/support_bot.py").read_text()
    text = text.replace('pages[state["topic"]]', 'pages[state["topic"]] + "…" + state["reply"]')
    assert "…" in text
    folder = write(tmp_path / "support", {"pyproject.toml": "", "bot.py": text})
    (folder / ".venv").symlink_to(sys.prefix)
    return folder


def assert_fixed_and_renamed(project):
    text = (project / "bot.py").read_text()
    assert 'reads=["reply"], writes=["reply"], requires=["subject"]' in text
    assert "update(subject=topic)" in text
    assert "when(subject=None)" in text


def test_neovim_with_the_manuals_lines(project, tmp_path):
    [setup] = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/ide.md").read_text(), re.DOTALL)
    write(tmp_path, {"init.lua": setup, "steps.lua": IN_NEOVIM})
    homes = {f"XDG_{each}_HOME": str(tmp_path) for each in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([str(project / ".venv/bin"), os.environ["PATH"]])
    command = ["nvim", "--headless", "-u", "../init.lua", "-S", "../steps.lua", "-c", "qall!"]
    subprocess.run(command, cwd=project, env={**os.environ, **homes, "PATH": path}, check=True)
    message, underlined = json.loads((project / "seen.json").read_text())
    assert MISTAKE in message
    assert underlined == 'state["reply"]'
    assert_fixed_and_renamed(project)


@pytest.fixture(scope="module")
def code_server(tmp_path_factory):
    """Its address, on loopback."""
    home = tmp_path_factory.mktemp("code-server")
    settings = {
        "workbench.startupEditor": "none",
        "workbench.secondarySideBar.defaultVisibility": "hidden",
        "editor.minimap.enabled": False,
        "editor.stickyScroll.enabled": False,
        "files.autoSave": "afterDelay",
        "extensions.autoCheckUpdates": False,
        "extensions.ignoreRecommendations": True,
        "chat.disableAIFeatures": True,
    }
    write(home, {"data/User/settings.json": json.dumps(settings), "config.yaml": "auth: none"})
    command = ["code-server", f"--config={home}/config.yaml", f"--user-data-dir={home}/data"]
    environment = {**os.environ, "EXTENSIONS_GALLERY": "{}"}  # no marketplace is asked
    install = [*command, "--install-extension", ROOT / "dist/typedburr.vsix"]
    subprocess.run(install, env=environment, check=True)
    flags = [f"--disable-{each}" for each in ("telemetry", "update-check", "workspace-trust")]
    command += ["--bind-addr=127.0.0.1:0", *flags]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, text=True, process_group=0
    ) as server:
        try:
            lines = (re.search(r"listening on (http://\S+)", line) for line in server.stdout)
            yield next(filter(None, lines))[1]
        finally:
            os.killpg(server.pid, signal.SIGTERM)  # it has started several processes


@pytest.fixture
def open_file(code_server, project):
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1100, "height": 560})
        page.set_default_timeout(PATIENCE)

        def opened(name):
            page.goto(f"{code_server}?folder={project}")
            page.get_by_role("treeitem", name=name).dblclick()
            page.locator(".view-line").first.wait_for()
            return page

        yield opened
        browser.close()


def go_to(page, project, marked):
    before = (project / "bot.py").read_text().partition(marked)[0].split("\n")
    page.keyboard.press("Control+g")
    page.keyboard.type(f"{len(before)}:{len(before[-1]) + 2}\n", delay=50)


def test_vs_code_reports_completes_fixes_and_renames(open_file, project):
    page = open_file("bot.py")
    page.keyboard.press("Control+b")
    problems = page.locator("#status\\.problems")
    expect(problems).to_have_text(re.compile(r"1\s+0"))
    go_to(page, project, 'state["reply"]')
    page.keyboard.press("Control+k")
    page.keyboard.press("Control+i")
    expect(page.locator(".monaco-hover", has_text=MISTAKE)).to_contain_text("Quick Fix")
    if path := os.environ.get("SCREENSHOT"):
        page.screenshot(path=path)
    page.keyboard.press("Escape")
    page.keyboard.press("Control+.")
    expect(page.locator(".action-widget").first).to_contain_text("Ignore undeclared-read")
    page.keyboard.press("Enter")
    expect(problems).to_have_text(re.compile(r"0\s+0"))

    go_to(page, project, '"handovers"] + 1')
    page.keyboard.press("Control+Space")
    expect(page.locator(".suggest-widget")).to_contain_text("history")
    page.keyboard.press("Escape")

    go_to(page, project, "topic=topic")
    page.keyboard.press("F2")
    page.locator(".rename-box input").fill("subject")
    page.keyboard.press("Enter")
    expect(page.locator(".notifications-toasts")).to_contain_text("Stored applications")
    while "subject" not in (project / "bot.py").read_text():  # until it is saved
        page.wait_for_timeout(100)
    assert_fixed_and_renamed(project)


def test_vs_code_checks_a_notebooks_cells(open_file, project):
    texts = ["%pip list\nfrom typedburr import action", '@action([], [])\ndef f(s): return s["a"]']
    cells = [{"cell_type": "code", "source": t, "metadata": {}, "outputs": []} for t in texts]
    about = {"language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": about, "nbformat": 4, "nbformat_minor": 2}
    write(project, {"study.ipynb": json.dumps(notebook)})
    expect(open_file("study.ipynb").locator(".squiggly-error")).to_have_count(1)


def test_vs_code_says_when_typedburr_is_not_installed(open_file, project):
    (project / ".venv").unlink()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    toasts = open_file("bot.py").locator(".notifications-toasts")
    expect(toasts).to_contain_text(f"typedburr is not installed in {project}/.venv/bin/python")
