"""Rewrites the tables of phrases in docs/explain.md from the glossary."""

import re

from paths import ROOT

from tdsim.explain.glossary import SECTIONS

PAGE = ROOT / "docs" / "explain.md"


def with_current_tables(page):
    for heading, phrases in SECTIONS.items():
        rows = "".join(f"| `{phrase.name}` | {phrase.meaning} |\n" for phrase in phrases)
        table = re.search(
            rf"^## {heading}\n(?:(?!#).*\n)*?\| phrase \| meaning \|\n.*\n((?:\|.*\n)*)", page, re.M
        )
        assert table, f"The page has no table under {heading}."
        page = page[: table.start(1)] + rows + page[table.end(1) :]
    return page


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
