"""Parts, and the renderers that show them."""

import io
import subprocess
import sys
from dataclasses import FrozenInstanceError
from typing import get_args

import pytest
from command_line import Terminal
from html_page import JOIN
from pictures import demo, too_wide

from tdsim import errors
from tdsim.display import amounts, highlight
from tdsim.display.figures import Bar, Code, Figure, table
from tdsim.display.html.renderer import Page
from tdsim.display.parts import Help, Part, Picture, Plan, Statement
from tdsim.display.quoting import passages
from tdsim.display.terminal import plans, theme
from tdsim.display.text import Span, Style
from tdsim.explain.layout import Paragraph, filled
from tdsim.shell import FORMATS
from tdsim.shell.context import Context
from tdsim.shell.frontends import TextStreams, Unattended
from tdsim.shell.loop import Script, Shell

EVERYTHING = f"""\
--@lesson Everything
-- Some prose.
EXPLAIN {JOIN};
.profile {JOIN};
.why
.compare SELECT * FROM Order_Table WHERE Order_Number = 1; SELECT COUNT(*) FROM Order_Table
.advise SELECT Order_Date FROM Order_Table WHERE Customer_Number = 12345
.skew Order_Table (Customer_Number)
.locate Order_Table 104711
.amp 0 Order_Table
CREATE TABLE p AS (SELECT Order_Number n FROM Order_Table) WITH DATA
PRIMARY INDEX (n) PARTITION BY RANGE_N(n BETWEEN 1 AND 200000 EACH 1000);
.describe p
.tables
.help skew
.REMARK 'Hello'
.IMPORT VARTEXT FILE = one.txt
USING (a VARCHAR(9)) INSERT p (:a);
USING (a VARCHAR(9)) INSERT p (:a);
.mode table
SELECT Nothing;
BT;
DELETE p WHERE n = 7;
.session other
SELECT COUNT(*) FROM p;
.locks
.sessions
.session main
ET;

--@exercise Count
--@run SELECT COUNT(*) FROM p;
--@goal amps = 1
--@hint Think.
--@solution SELECT 1;

.check
.hint
.solution
"""


def parts_of(script, amps=8):
    parts = []
    shell = Shell(Context(demo(amps).scratch(), Unattended(parts.append)))
    shell.run(Script("a.sql", script))
    shell.sum_up()
    return parts


def as_text(parts, format="table", stream=io.StringIO):
    streams = TextStreams(out := stream(), out, format)
    for part in parts:
        streams.show(part)
    return out.getvalue()


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    (records := tmp_path_factory.mktemp("display") / "one.txt").write_text("7\n")
    return parts_of(EVERYTHING.replace("one.txt", f"'{records}'"), amps=32)


def test_the_loop_can_send_out_every_kind_of_part_and_figure(everything):
    drawn = [f for part in everything if isinstance(part, Picture | Help) for f in part.figures]
    assert set(map(type, drawn)) == set(get_args(Figure))
    missing = set(get_args(Part)) - set(map(type, everything))
    assert [kind.__name__ for kind in missing] == ["Shortfalls"]  # only --grade has those
    with pytest.raises(FrozenInstanceError):
        everything[0].text = "Another title"


def test_the_same_parts_give_text_a_page_and_quotes(everything):
    page = Page()
    for part in everything:
        page.render(part)
    quotable = " ".join(passage for part in everything for passage in passages(part))
    for words in ("Skew factor", "HASHBUCKET takes", "Hello", "has no more records", "NOT MET"):
        assert words in as_text(everything)
        assert words in page.document("")
        assert words in quotable


@pytest.mark.parametrize("format", FORMATS)
def test_kept_parts_print_as_they_did_when_they_were_made(format):
    script = ".SET RETLIMIT 2\nSEL * FROM Department_Table;\n.SET DEFAULTS\n.mode csv\nSEL 1;"
    streams = TextStreams(out := io.StringIO(), out, format)
    streams.receive = (parts := []).append
    Shell(Context(demo(8).scratch(), streams, format)).run(Script("a.sql", script))
    assert "more rows not shown" in out.getvalue()
    assert as_text(parts, format) == out.getvalue()


def test_a_plan_is_steps_made_of_phrases():
    [plan] = [part for part in parts_of(f"EXPLAIN {JOIN};") if isinstance(part, Plan)]
    assert filled(plan.steps) == [line for (line,) in plan.result.rows()]
    assert [step.label for step in plan.steps[:2]] == ["1)", "2)"]
    fragments = [fragment for step in plan.steps for fragment in step.fragments()]
    assert "".join(f.text for f in fragments) == "".join(step.text for step in plan.steps)
    assert {"all-rows scan", "JOIN step", "Spool"} <= {f.phrase.name for f in fragments if f.phrase}


def test_plan_colours_cross_line_breaks_and_skip_conditions():
    words = f"{'We ' * 16}read an all-rows scan (\"a = 'product join'\")"
    text = plans.coloured([Paragraph("1)", words)])
    assert "all-rows\n     scan" in text.plain
    styles = {text.plain[span.start : span.end].strip(): span.style for span in text.spans}
    heavy = f"bold {theme.ORANGE}"
    assert styles == {"1)": "bold", "all-rows": heavy, "scan": heavy}


def test_sql_is_coloured_by_its_tokens():
    assert highlight.sql(".why SUBSTR(t.a, 1) -- x") == (
        Span(".why", Style.COMMAND),
        Span(" "),
        Span("SUBSTR", Style.PURPLE),
        Span("(t.a, "),
        Span("1", Style.ORANGE),
        Span(") "),
        Span("-- x", Style.TEAL),
    )


def test_a_narrow_screen_wraps_words_and_drops_bars_but_cuts_no_figure(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "1")
    row = ["a smallish long label", *["123,456,789"] * 4, Bar(1)]
    text = as_text([Picture((table((), [row], "<>>>>="),))], stream=Terminal)
    assert text.split() == ["a", *row[1:5], "smallish", "long", "label"]


def test_a_count_that_rounds_up_takes_the_next_unit():
    counts = map(amounts.count, (999_999, 999_940_000, 999_960_000, 999_960e6, 999_960e9))
    assert list(counts) == ["999,999", "999.9 M", "1.0 G", "1.0 T", "1e+15"]


def test_a_semicolon_excuses_no_wide_line():
    wide = "word " * 20 + ";"
    assert too_wide(f"SELECT 1;\n{wide}\n", [Picture((Code(wide, wraps=True),))]) == [wide]
    assert too_wide(f"{wide}\n", [Statement(wide, "", None, 1, echo=wide)]) == []


def test_a_front_end_can_refuse_every_file(tmp_path, monkeypatch):
    class NoFiles(Unattended):
        def path(self, name):
            raise errors.MISUSE("There are no files here.")

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("n\n1\n")
    commands = [
        *(".load a.csv", ".save b.csv", ".backup Demo b.db", ".restore Demo a.csv", ".record b"),
        *(".RUN FILE = a.csv", ".IMPORT VARTEXT FILE = a.csv", ".EXPORT FILE = b.txt"),
        *(".advise a.csv", ".lesson a.csv"),
    ]
    context = Context(demo(8).scratch(), NoFiles())
    Shell(context).run(Script("a.sql", "\n".join(["SELECT 1;", *commands])))
    refusals = [failure.error.message for failure in context.failures]
    assert refusals == ["There are no files here."] * len(commands)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_the_loop_needs_no_prompt_toolkit():
    program = """
import sys
sys.modules["prompt_toolkit"] = None
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import Unattended
from tdsim.shell.loop import Script, Shell
parts = []
Shell(Context(Session(), Unattended(parts.append))).run(Script("a", "SELECT 1;\\n.help"))
print(*(type(part).__name__ for part in parts))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.split() == ["Statement", "Answer", "Gap", "Statement", "Help", "Gap"]
