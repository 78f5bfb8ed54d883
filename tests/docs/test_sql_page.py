"""The examples of docs/sql.md give the answers that it shows."""

import re

from answers import system
from paths import ROOT
from staff import outcome

PAGE = ROOT / "docs" / "sql.md"


def test_examples():
    script = "".join(re.findall(r"```sql\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S))
    statements = re.findall(r"([^;]+);(?: --> (.*))?", re.sub(r"(?m)^-- .*", "", script))
    assert sum(bool(shown) for _, shown in statements) == script.count("-->") > 0
    cursor = system()
    for sql, shown in statements:
        if shown:
            assert outcome(cursor, sql) == shown, sql
        else:
            cursor.execute(sql)
