"""Replays the golden plans' scripts, and keeps a session that has their schema."""

import re
from functools import cache

from paths import TESTS

from tdsim.engine.session import Session

FOLDER = TESTS / "planner" / "golden_plans"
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
