"""Writes the tables of docs/functions.md from the registry and function_examples.txt.

Each line of that file is a heading, or a function's name, an example and its result.
Run this module to refresh the page. The text around the tables is kept.
"""

import re
from typing import NamedTuple

from paths import ROOT, TESTS

from tdsim.expressions.library.statistics import STATISTICS
from tdsim.expressions.registry import lookup

PAGE = ROOT / "docs" / "functions.md"
POINTS = "(SELECT id AS x, id * id AS y FROM t WHERE id BETWEEN 1 AND 4) AS points"
AGGREGATES = {
    "COUNT": ("COUNT(x) or COUNT(*)", "The number of values, or of rows, as an INTEGER"),
    "SUM": ("SUM(x)", "The total of numbers or intervals; of INTEGERs, an INTEGER"),
    "AVG": ("AVG(x)", "The mean, as a FLOAT or an interval"),
    "MIN": ("MIN(x)", "The lowest value"),
    "MAX": ("MAX(x)", "The highest value"),
    "REGR_COUNT": ("REGR_COUNT(y, x)", "The number of rows that have both values"),
} | {
    name: (f"{name}({'y, x' if statistic.is_of_pairs else 'x'})", statistic.summary)
    for name, statistic in STATISTICS.items()
}


class Example(NamedTuple):
    section: str
    name: str
    sql: str
    result: str


def examples():
    text = (TESTS / "expressions" / "function_examples.txt").read_text(encoding="utf-8")
    sections = (section.splitlines() for section in re.split(r"(?m)^# ", text)[1:])
    return [Example(title, *line.split(" ; ")) for title, *lines in sections for line in lines]


def _row(example):
    if example.name in AGGREGATES:
        usage, summary = AGGREGATES[example.name]
    else:
        function = lookup(example.name)
        usage, summary = function.usage, function.summary
        if function.synonyms:
            summary += f". Also {', '.join(function.synonyms)}"
    cells = (f"`{usage}`", summary, f"`{example.sql}`", f"`{example.result}`")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def refreshed(page):
    """Each section starts with its table."""
    tables = {}
    for example in examples():
        head = "| Function | Meaning | Example | Result |\n| --- | --- | --- | --- |\n"
        tables[example.section] = tables.get(example.section, head) + _row(example)
    for section, table in tables.items():
        before, rest = page.split(f"\n## {section}\n\n")
        page = f"{before}\n## {section}\n\n{table}" + re.sub(r"\A(\|.*\n)*", "", rest)
    return page


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
