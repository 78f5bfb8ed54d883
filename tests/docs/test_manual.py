"""The manual's examples run, and what it points to exists."""

import re

import pytest
from paths import ROOT

from tdsim.shell.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TESTED_APART = ("sql.md", "teaching.md", "scripts.md")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page, language="sql"):
    return "".join(re.findall(rf"```{language}\n(.*?)```", text_of(page), re.S))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text("n,d,a\n1,2024-03-01,2.50\n2,2024-03-02,4.00\n")
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page.name not in TESTED_APART],
    ids=lambda page: page.name,
)
def test_examples_run_on_the_sample_database(page, folder, capsys):
    (folder / "page.sql").write_text(examples(page), encoding="utf-8")
    assert main(["--demo", "page.sql"]) == 0, capsys.readouterr()


def test_the_examples_of_scripts_install_a_table(folder, capsys):
    table = "CREATE TABLE Sale (n INTEGER, d DATE, a DECIMAL(9,2));\n"
    script = examples("docs/scripts.md").replace(".IMPORT", f"{table}.IMPORT")
    (folder / "page.sql").write_text(f"{script}SELECT SUM(a) FROM Sale;", encoding="utf-8")
    assert main(["page.sql"]) == 0
    assert "6.50" in capsys.readouterr().out


def test_the_python_example_runs():
    exec(examples("docs/python.md", "python"), names := {})
    assert "cur" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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
    assert [page.name for page in PAGES if page.name not in listed] == []


def test_the_tour_of_the_code_names_real_files():
    for path in re.findall(r"`(\w+/[\w./]*)`", text_of("docs/code.md")):
        assert (ROOT / path).exists() or (ROOT / "tdsim" / path).exists(), path
