"""The manual's examples give the output that it shows, and what it points to exists.

A page's fenced blocks run in order, in an empty folder, by their language:

    sql         at the prompt, on the sample database; `-- fails` marks each expected failure
    console     each `$ tdsim ...` line as a call of the program; `# exits with N` gives its status
    python      in one namespace
    output      is what the block before it printed
    KIND NAME   with a file's name after the language, is saved as that file and not run

`make golden` writes the outputs again. Read what changed, and the prose around it.
"""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from paths import ROOT
from rich.console import Console

from tdsim import sample
from tdsim.display.terminal.renderer import TableRenderer
from tdsim.display.terminal.screen import Screen
from tdsim.engine.session import Session
from tdsim.shell.cli import main
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TESTED_APART = ("sql.md",)
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.S | re.M)


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


class Printed(io.StringIO):
    encoding = "utf-8"

    def text(self):
        text = re.sub(r"\n{3,}", "\n\n", self.getvalue().strip("\n"))
        return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


class PlainTerminal(Screen):
    width = 88

    def __init__(self, stream):
        super().__init__(stream)
        self.console = Console(
            file=stream, width=self.width, color_system=None, markup=False, legacy_windows=False
        )


class Reader:
    """Follows one page from top to bottom."""

    def __init__(self, session):
        self.context = Context(session, Unattended(), echo=False)
        self.names = {}
        self.printed = None

    def follow(self, block):
        """The block as the page should have it."""
        language, name, body = block.groups()
        printed, self.printed = self.printed, None
        if name:
            Path(name).write_text(body, encoding="utf-8")
        elif language == "sql":
            self.printed = self.at_the_prompt(body)
        elif language == "python":
            with redirect_stdout(out := Printed()):
                exec(body, self.names)
            self.printed = out.text()
        elif language == "console":
            calls = re.findall(r"(?m)^\$ (.*)", body)
            return f"```console\n{''.join(map(called, calls))}```"
        elif language == "output":
            assert printed, "This output follows no example that prints."
            return f"```output\n{printed}```"
        return block[0]

    def at_the_prompt(self, sql):
        screen = PlainTerminal(out := Printed())
        self.context.front.receive = TableRenderer(screen, screen).render
        self.context.failures.clear()
        Shell(self.context).run(Script(None, sql))
        assert len(self.context.failures) == sql.count("-- fails"), sql + out.text()
        return out.text()


def called(line):
    program, *arguments = shlex.split(line, comments=True)
    status = re.search(r"# exits with (\d+)", line)
    with redirect_stdout(out := Printed()), redirect_stderr(out):
        assert program == "tdsim"
        assert main(arguments) == (int(status[1]) if status else 0), out.text()
    return f"$ {line}\n{out.text()}"


@pytest.fixture(scope="module")
def demo():
    sample.load(session := Session())
    return session


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(text_of(page)) and page.name not in TESTED_APART],
    ids=name_of,
)
def test_examples_print_as_the_file_shows(page, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    followed = BLOCK.sub(Reader(demo.scratch()).follow, text_of(page))
    if os.environ.get("TDSIM_WRITE_TRANSCRIPTS"):
        page.write_text(followed, encoding="utf-8", newline="\n")
    assert followed == text_of(page)


def test_the_readmes_first_query_works_as_the_readme_starts_it(tmp_path):
    readme = text_of("README.md")
    [options] = set(re.findall(r"tdsim (--\S+) +# the prompt", readme))
    assert f"bin/tdsim {options}\n" in text_of("Makefile")
    query = next(block[3] for block in BLOCK.finditer(readme) if block[1] == "sql")
    call = [sys.executable, "-m", "tdsim", options]
    done = subprocess.run(call, input=query.encode(), capture_output=True, cwd=tmp_path, check=True)
    assert b"rows moved" in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(linked))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("index", ["README.md", "docs/README.md"])
def test_the_indexes_list_every_page(index):
    listed = {"README.md", *re.findall(r"([\w-]+\.md)\)", text_of(index))}
    pages = (page for page in PAGES if page.parent.name != "internals")  # the book lists its own
    assert [page.name for page in pages if page.name not in listed] == []


def test_the_manual_names_every_flag(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    assert flags and [flag for flag in flags if f"`{flag}" not in text_of("docs/shell.md")] == []


def test_the_tour_of_the_code_names_real_files():
    for path in re.findall(r"`(\w+/[\w./]*)`", text_of("docs/code.md")):
        assert (ROOT / path).exists() or (ROOT / "tdsim" / path).exists(), path
