"""Each file in golden_plans/ is a script in which every EXPLAIN is followed by its whole plan.

`make golden` writes the plans again. Read the difference before you commit it: these files show
that a plan has changed, and other tests show that its answer is right.
"""

import os
import re
from functools import cache
from pathlib import Path

import pytest

from tdsim.engine.session import Session

FOLDER = Path(__file__).parent / "golden_plans"
FILES = sorted(path.name for path in FOLDER.glob("*.sql") if path.name != "schema.sql")
MARK = "--|"


def replayed(session, script):
    """The script, with the lines that each EXPLAIN now gives."""
    script = re.sub(rf"(?m)^{re.escape(MARK)}.*\n", "", script)
    lines = []
    for request in filter(str.strip, re.split(r"(?<=;\n)", script)):
        lines.append(request)
        for result in session.execute(request):
            if result.activity == "EXPLAIN":
                lines += (f"{MARK}{line}\n" for (line,) in result.rows())
    return "".join(lines)


@cache
def with_schema():
    replayed(session := Session(8), (FOLDER / "schema.sql").read_text(encoding="utf-8"))
    return session


@pytest.mark.parametrize("name", FILES)
def test_plans_are_as_the_file_shows(name):
    path = FOLDER / name
    now = replayed(with_schema().scratch(), path.read_text(encoding="utf-8"))
    if os.environ.get("TDSIM_WRITE_TRANSCRIPTS"):
        path.write_text(now, encoding="utf-8", newline="\n")
    assert MARK in now
    assert now == path.read_text(encoding="utf-8")
