"""Each file in golden_plans/ is a script in which every EXPLAIN is followed by its whole plan.

`make golden` writes the plans again. Read the difference before you commit it: these files show
that a plan has changed, and other tests show that its answer is right.
"""

import os

import pytest
from golden import FOLDER, MARK, replayed, with_schema

FILES = sorted(path.name for path in FOLDER.glob("*.sql") if path.name != "schema.sql")


@pytest.mark.parametrize("name", FILES)
def test_plans_are_as_the_file_shows(name):
    path = FOLDER / name
    now = replayed(with_schema().scratch(), path.read_text(encoding="utf-8"))
    if os.environ.get("TDSIM_WRITE_TRANSCRIPTS"):
        path.write_text(now, encoding="utf-8", newline="\n")
    assert MARK in now
    assert now == path.read_text(encoding="utf-8")
