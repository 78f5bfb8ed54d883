"""The sums in "Inside the optimizer" are right, and are the optimizer's own.

test_manual.py checks the book's outputs and links.
"""

import math
import re

import pytest
from paths import ROOT

from tdsim import sample
from tdsim.engine.session import Session

BOOK = ROOT / "docs" / "internals"
CHAPTERS = {page.name: page.read_text(encoding="utf-8") for page in sorted(BOOK.glob("*.md"))}
CONTENTS = CHAPTERS.pop("README.md")
TABLE = re.compile(r"(?:^\|.*\n)+", re.M)
SIGNS = {",": "", "\N{MULTIPLICATION SIGN}": "*", "\N{MINUS SIGN}": "-", "^": "**", "√": "sqrt"}
SQL = re.compile(r"^```sql\n(.*?)^```$", re.S | re.M)


@pytest.fixture(scope="module")
def demo():
    sample.load(session := Session())
    return session


def tables(text):
    """Each as its heading and its rows, which are lists of cells."""
    for table in TABLE.findall(text):
        heading, _, *rows = (
            [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        yield heading, rows


def value(arithmetic):
    return eval(arithmetic.translate(str.maketrans(SIGNS)), {"sqrt": math.sqrt, "ln": math.log})


def test_each_sum_comes_to_the_figure_beside_it():
    checked = 0
    for heading, rows in tables("\n".join(CHAPTERS.values())):
        if "arithmetic" in heading:
            at = heading.index("arithmetic")
            for number, row in enumerate(rows):
                arithmetic = row[at] or "+".join(above[at + 1] for above in rows[:number])
                places = len(row[at + 1].partition(".")[2])
                assert f"{value(arithmetic):,.{places}f}" == row[at + 1], row
                checked += 1
    assert checked > 40


@pytest.mark.parametrize("chapter", ["one-query.md", "access-paths.md"])
def test_the_times_worked_by_hand_are_those_of_the_plan(chapter, demo):
    text, session = CHAPTERS[chapter], demo.scratch()
    by_hand = [value(rows[-1][-1]) for _, rows in tables(text) if rows[-1][0] == "in all"]
    for sql in SQL.findall(text):
        (result,) = session.execute(sql.removeprefix(".why"))
        if sql.startswith(".why"):
            break
    planned = [step.seconds * 1e6 for step in result.plan.steps if step.seconds]
    assert by_hand == pytest.approx(planned, abs=5)  # the figures on the way are rounded
    assert f" {sum(by_hand) / 1000:.1f} ms" in text.partition(sql)[2].split("```")[2]


def test_the_estimates_and_true_counts_are_as_the_tables_say(demo):
    session, shown, found = demo.scratch(), [], []
    for part in re.split(r"(?m)^(?=```sql)", CHAPTERS["estimation.md"]):
        for sql in SQL.findall(part):
            session.execute(sql)
        for source, _, *figures in (row for _, rows in tables(part) for row in rows):
            (result,) = session.execute(f"SELECT * FROM {source}")
            *_, estimate = (step.estimate for step in result.plan.steps if step.estimate)
            shown.append([source, *figures])
            found.append([source, f"{estimate.rows:,.0f}", f"{result.count:,}"])
    assert shown and shown == found


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_is_listed_and_its_change_fits_the_source(chapter):
    assert f"]({chapter})" in CONTENTS
    ((path, line),) = re.findall(r"```diff\n--- (\S+)\n-(.*\n)", CHAPTERS[chapter])
    assert (ROOT / path).read_text(encoding="utf-8").count(f"\n{line}") == 1
