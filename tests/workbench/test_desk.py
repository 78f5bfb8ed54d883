"""What a worker does with each job. No server or second process is needed for that."""

from dataclasses import replace

import pytest
from secret_lesson import LESSON, SECRETS, SOLUTION
from served import words

from tdsim import errors
from tdsim.shell import commands
from tdsim.workbench import limits
from tdsim.workbench import messages as jobs
from tdsim.workbench.messages import Card, Setup, Status
from tdsim.workbench.worker.desk import Desk

TABLE = """\
CREATE TABLE T (A INTEGER, B INTEGER) PRIMARY INDEX (A);
INSERT INTO T SELECT day_of_calendar, 1 FROM Sys_Calendar.Calendar WHERE day_of_calendar <= 500;
"""


class Person:
    def __init__(self, setup, bookmark=None):
        self.setup, self.events = setup, []
        self.desk = Desk(setup, self.events.append)
        self.do(bookmark or jobs.Begin())

    def do(self, job):
        self.latest = len(self.events)
        try:
            return self.desk.do(job)
        finally:
            self.desk.report()

    def last(self, kind):
        return [event for event in self.events if isinstance(event, kind)][-1]

    @property
    def marks(self):
        """With the goals met, of how many, the hints and the checks."""
        return [each[:7] for each in self.setup.progress.standings()]

    def said(self, job):
        self.do(job)
        return words("".join(e.html for e in self.events[self.latest :] if isinstance(e, Card)))

    def run(self, text, space="own", session=""):
        return self.said(jobs.Run(space, session, text))

    def view(self, card, view):
        return words(self.do(jobs.Inspect(card.key, view))["html"])

    def start_exercise(self):
        self.do(jobs.OpenLesson("parts.sql"))
        return self.said(jobs.Step(to_exercise=True))

    def after_a_restart(self):
        place = self.last(Status).place
        self.desk.close()
        return Person(
            self.setup, jobs.Begin(place.key, place.visit, place.steps, place.hints_given)
        )


@pytest.fixture
def setup(tmp_path):
    (lessons := tmp_path / "lessons").mkdir()
    (lessons / "parts.sql").write_text(LESSON, encoding="utf-8")
    return Setup(tmp_path / "own", class_lessons=lessons)


@pytest.fixture
def me(setup):
    yield (person := Person(setup))
    person.desk.close()


@pytest.fixture
def student(setup):
    yield (person := Person(replace(setup, is_confined=True, is_student=True)))
    person.desk.close()


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("|SELECT 1; SELECT 2;", "SELECT 1;"),
        ("SELECT 1;| SELECT 2;", "SELECT 1;"),
        ("SELECT 1;SELECT 1 + |1;", "SELECT 1 + 1;"),
        ("SELECT 1;\n|  SELECT 2;", "SELECT 2;"),
        ("SELECT 'a;b',\n|3;\nSELECT 2;", "SELECT 'a;b',\n3;"),
        ("SELECT 1;\n.tab|les\nSELECT 2;", ".tables"),
        ("SELECT 1;\nSELECT 2;\n\n-- done|", "SELECT 2;"),
    ],
)
def test_only_the_statement_at_the_cursor_runs(me, text, chosen):
    me.do(jobs.Run("own", "main", text.replace("|", ""), text.index("|")))
    assert [event.typed for event in me.events if isinstance(event, Card)] == [chosen]


def test_each_fault_is_placed_in_the_text(me):
    text = TABLE + "SELECT A FROM T; /* SELECT Z FROM T; */ SELECT Z FROM T;\n  .skew Nothing"
    faults = me.do(jobs.Run("own", "", text))["faults"]
    places = [(text.rindex("Z"), text.rindex("Z") + 1), (text.index("Nothing"), len(text))]
    assert [(fault["start"], fault["end"]) for fault in faults] == places


@pytest.mark.parametrize(
    ("in_transaction", "stops"),
    [
        ("SELECT Z FROM T;", True),
        ("ROLLBACK;", False),
        ("SELECT Z FROM T;\n.IF ERRORCODE = 0 THEN .QUIT", False),
        ("ET; SELECT Z FROM T;", False),
    ],
)
def test_what_was_meant_for_a_failed_transaction_is_not_committed(me, in_transaction, stops):
    said = me.run(f"{TABLE}BT; {in_transaction}\nDELETE FROM T; SELECT 1;\n-- done")
    assert ("Stopped before 2 later statements" in said) == stops
    assert ("500 rows found" in me.run("SELECT A FROM T;")) == stops


def test_the_views_show_the_run_as_it_was_and_change_nothing(me):
    me.run(TABLE + "SELECT A FROM T WHERE B = 2;")
    first = me.last(Card)
    assert first.views == ("plan", "profile", "why", "advice", "compare")
    me.run("CREATE INDEX (B) ON T; COLLECT STATISTICS COLUMN (B) ON T; BT; DELETE T WHERE A = 1;")
    deletion = me.last(Card)
    assert "all-rows scan" in me.view(first, "plan")
    assert "500 rows read" in me.view(first, "profile")
    assert "The design has changed" in me.view(first, "why")
    assert "The rows have changed" in me.view(deletion, "why")
    assert "Advice for" in me.view(deletion, "advice")
    me.run("SELECT A FROM T WHERE B = 2;")
    assert "rows read 500" in me.view(me.last(Card), "compare")
    assert "End transaction accepted" in me.run("ET;")
    assert " 499 " in me.run("SELECT COUNT(*) FROM T;")


def test_a_long_answer_is_sent_a_few_rows_at_a_time(me, tmp_path):
    me.run(TABLE + "SELECT A FROM T ORDER BY A;")
    html = me.last(Card).html
    assert html.count("<tr>") == 31 and 'data-rows="500"' in html
    key = html.partition('data-answer="')[2].partition('"')[0]
    assert words(me.do(jobs.Rows(key, 497))["html"]) == "A 498 499 500"
    me.do(jobs.Save(key, tmp_path / "all.csv"))
    assert (tmp_path / "all.csv").read_text().split() == ["A", *map(str, range(1, 501))]


def test_sessions_block_and_closing_one_frees_the_other(me):
    me.run(TABLE + ".session two\nBT; DELETE FROM T;")
    assert "is waiting for READ" in me.run("SELECT COUNT(*) FROM T;", session="main")
    state = me.last(Status).spaces["own"]
    assert [each.state for each in state.sessions] == ["blocked", "in a transaction"]
    assert "two holds WRITE" in words(state.locks)
    assert " 500 " in me.said(jobs.CloseSession("own", "two"))
    assert [each.name for each in me.last(Status).spaces["own"].sessions] == ["main"]


def test_a_preview_stores_nothing_and_its_script_loads_the_file(student):
    rows = "".join(f"x,{n}\n" for n in range(800))
    (student.setup.uploads / "f.csv").write_text(f"Same,Key\n{rows}")
    same, key = student.do(jobs.Preview("f.csv", "My table"))["choices"]
    assert (same["skew"], same["isSkewed"], key["type"]) == (88, True, "INTEGER")
    assert student.do(jobs.ListTables("own")) == {"tables": []}
    assert "800 rows added" in student.run(key["script"])
    [table] = student.do(jobs.ListTables("own"))["tables"]
    assert (table["primaryIndex"], table["skew"]) == ("NUPI (Key)", key["skew"])


def test_the_side_panel_names_each_kind_of_index(me):
    me.run("CREATE TABLE P (k INT NOT NULL) UNIQUE PRIMARY INDEX (k);")
    me.run("CREATE TABLE C (a INT, b INT, k INT REFERENCES P (k)) PRIMARY INDEX (a) INDEX (b);")
    child, _ = me.do(jobs.ListTables("own"))["tables"]
    assert {index["name"] for index in child["indexes"]} == {"NUSI (b)", "reference index (k)"}


def test_a_lesson_shows_each_statement_before_it_runs(me):
    assert me.said(jobs.OpenLesson("parts.sql")) == "Parts <b>and</b> places The first words."
    assert words(me.last(Status).place.statement).startswith("CREATE MULTISET TABLE Part")
    assert me.said(jobs.Step()).endswith("Table has been created. The second words.")
    assert "40 rows added" in me.run(".next", "lesson")
    assert "does not exist" in me.run("SELECT * FROM Part;", "own")


def test_a_lesson_can_jump(me, tmp_path):
    (path := tmp_path / "jump.sql").write_text("SELECT 1;\n.GOTO x\nSELECT 2;\n.LABEL x\nSELECT 3;")
    me.run(f".lesson '{path}'")
    me.do(jobs.Step(to_exercise=True))
    shown = words("".join(e.html for e in me.events if isinstance(e, Card)))
    assert "SELECT 3" in shown and "SELECT 2" not in shown


def test_an_exercise_starts_from_the_lessons_own_tables(student):
    student.do(jobs.OpenLesson("parts.sql"))
    student.do(jobs.Step())
    student.run(SOLUTION, "lesson")
    assert "without your changes" in student.said(jobs.Step(to_exercise=True))
    assert "Not yet" in student.run(".check", "lesson")
    assert "Solved" in student.run(SOLUTION + ".check", "lesson")
    assert student.marks == [("parts.sql", 1, "Find a part", 4, 4, 0, 2)]


def test_a_setting_cannot_bend_an_exercise_either(student):
    student.do(jobs.OpenLesson("parts.sql"))
    student.do(jobs.Step())
    student.run(".REPEAT 0", "lesson")
    student.do(jobs.Step(to_exercise=True))
    assert " 41 " in student.run("SELECT COUNT(*) FROM Part;", "lesson")


def test_work_in_a_lesson_outlasts_its_process(student):
    student.start_exercise()
    student.run(SOLUTION + ".hint\nBT; DELETE FROM Part;", "lesson")
    again = student.after_a_restart()
    assert again.last(Status).place == student.last(Status).place
    assert "Solved" in again.run(".check", "lesson")
    assert "Not yet" in again.run(".restart\n.check", "lesson")
    last = again.after_a_restart()
    assert "Not yet" in last.run(".check", "lesson")
    last.desk.close()


def test_work_in_a_lesson_waits_while_another_is_open(student):
    student.start_exercise()
    student.run(SOLUTION + ".hint\nBT; DELETE FROM Part;", "lesson")
    left = student.last(Status).place
    student.run(".lesson 1", "lesson")
    again = student.after_a_restart()
    assert "does not exist" in again.run("SELECT * FROM Part;", "lesson")
    assert "Make it cheap" in again.said(jobs.OpenLesson("parts.sql"))
    assert replace(again.last(Status).place, visit=left.visit) == left
    last = again.after_a_restart()
    assert "Solved" in last.run(".check", "lesson")
    assert "Not yet" in last.run(".restart\n.check", "lesson")
    last.do(jobs.OpenLesson("parts.sql"))  # Start again
    assert last.last(Status).place.steps == 1
    last.desk.close()


def test_work_is_not_put_back_into_a_lesson_that_has_changed(student, setup):
    student.start_exercise()
    student.run(SOLUTION + ".lesson 1", "lesson")
    (setup.class_lessons / "parts.sql").write_text(LESSON.replace("(2, 41)", "(2, 42)"))
    student.start_exercise()
    assert " 42 " in student.run("SELECT MAX(Id) FROM Part;", "lesson")


def test_only_the_latest_lessons_keep_their_work(student, setup):
    for number in range(limits.LEFT_LESSONS_KEPT + 2):
        (setup.class_lessons / f"{number}.sql").write_text("--@lesson x\nSELECT 1;")
        student.do(jobs.OpenLesson(f"{number}.sql"))
        student.run("CREATE TABLE Mine (A INTEGER);", "lesson")
    assert len(list(setup.folder.glob("left-lessons/*"))) == limits.LEFT_LESSONS_KEPT
    assert "as you left them" in student.said(jobs.OpenLesson("1.sql"))
    assert "as you left them" not in student.said(jobs.OpenLesson("0.sql"))


def test_a_cancelled_step_is_offered_again(student, monkeypatch):
    def cancelled(context, sql):
        monkeypatch.undo()
        raise KeyboardInterrupt

    student.do(jobs.OpenLesson("parts.sql"))
    student.do(jobs.Step())
    place = student.last(Status).place
    monkeypatch.setattr("tdsim.shell.requests.run", cancelled)
    assert "Failure 9998" in student.said(jobs.Step(to_exercise=True))
    assert student.last(Status).place == place
    assert "40 rows added" in student.said(jobs.Step())


def test_a_lesson_that_has_gone_keeps_nobody_out(student, setup):
    student.start_exercise()
    (setup.class_lessons / "parts.sql").unlink()
    again = student.after_a_restart()
    assert again.last(Status).place is None and "Query completed" in again.run("SELECT 1;")


PRYING = [
    ".solution",
    ".IF ERRORCODE = 0 THEN .solution",
    ".SOLUTION;\n.sol",
    ".COMPILE FILE = parts.sql",
    ".LOGTABLE L;\n.LOGON a/dbc,dbc;\n.solution;\n.BEGIN EXPORT;\n.END EXPORT;",
    ".LOGTABLE L;\n.LOGON a/dbc,dbc;\n.RUN FILE parts.sql;\n.BEGIN EXPORT;\n.END EXPORT;",
    ".check\n.advise\n.why\n.profile\n.compare",
    ".hint\n.hint\n.restart",
    ".RUN FILE = parts.sql",
    ".RUN FILE = ../../lessons/parts.sql",
    ".lesson ../../lessons/parts.sql",
    ".advise parts.sql",
    ".IMPORT VARTEXT '~' FILE = parts.sql\n.REPEAT *\nUSING (a VARCHAR(99)) SELECT :a;",
    ".check\nSELECT QueryText FROM DBC.QryLogV;",
    # The workload is then right as it is written, and wrong with the hidden value.
    SOLUTION + "DELETE FROM Part WHERE Id > 40;\n.check",
]


def test_a_student_is_never_sent_the_solution_or_a_hidden_value(student):
    assert "Make it cheap" in student.start_exercise()
    said = [student.run(script, "lesson") for script in PRYING]
    assert "not with other values" in said[-1] and "1 of 1 rows" not in said[-1]
    sent = repr(student.events)
    assert [secret for secret in SECRETS if secret in sent] == []


def test_the_teacher_gets_both(me):
    me.start_exercise()
    assert "Solved_Quietly" in me.run(".solution", "lesson")
    assert "with other values, wrong values in 1 of 1 rows" in me.run(PRYING[-1], "lesson")


def test_a_broken_lesson_does_not_quote_its_solution_to_a_student(student, me, setup):
    broken = LESSON.replace("CREATE TABLE Solved_Quietly", "CREATE Solved_Quietly")
    (setup.class_lessons / "parts.sql").write_text(broken)
    with pytest.raises(errors.Error, match="Solved_Quietly"):
        me.do(jobs.OpenLesson("parts.sql"))
    with pytest.raises(errors.Error, match="The lesson has a fault"):
        student.do(jobs.OpenLesson("parts.sql"))


def test_an_exercise_of_a_students_own_earns_no_mark(student):
    student.start_exercise()
    forged = "--@lesson x\n--@exercise y\n--@run SELECT 1;\n--@solution SELECT 1;\n"
    (student.setup.uploads / "easy.txt").write_text(forged)
    assert "Solved" in student.run(".RUN FILE = easy.txt\n.check", "lesson")
    assert student.marks == []
    assert student.last(Status).place.exercise == 1
    student.run(SOLUTION + ".check", "lesson")
    assert student.marks == [("parts.sql", 1, "Find a part", 4, 4, 0, 1)]


def test_a_student_reads_and_writes_no_file(student, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.csv").write_text("a\nprivate\n")
    (student.setup.uploads / "up.csv").write_text("a\nmine\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    reads = [".load {} T", ".RUN FILE = {}", ".IMPORT VARTEXT FILE = {}", ".advise {}"]
    reads += [".restore DBC {}", ".lesson {}"]
    writes = [".save {}", ".EXPORT REPORT FILE = {}", ".backup DBC {}", ".record {}"]
    names = ["x.csv", f"'{tmp_path / 'x.csv'}'", "../../x.csv", "up.csv/../../../x.csv", "~/x.csv"]
    for script in (command.format(name) for command in reads + writes for name in names):
        said = student.run(f"SELECT 1;\n{script}")
        assert "Failure 999" in said and "private" not in said, script
    for command in writes:
        assert "no file is written" in student.run(command.format("up.csv"))
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    offered = student.do(jobs.Complete("own", "", ".load ", ""))["words"]
    assert [word["text"] for word in offered] == ["up.csv"]


def test_no_commands_example_writes_a_file_for_a_student(student, tmp_path, monkeypatch):
    """So a new command that takes a path is tried here too."""
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.rglob("*"))
    student.run("CREATE TABLE Department_Table (Dept_No INTEGER);")
    for command in commands.COMMANDS:
        if ".demo" not in command.example:
            student.run(command.example)
    assert set(tmp_path.rglob("*")) == before


def test_a_lesson_may_read_a_file_beside_it_but_its_student_may_not(student, setup):
    (setup.class_lessons / "data.csv").write_text("a\n1\n")
    (setup.class_lessons / "data.sql").write_text("--@lesson Data\n.load data.csv D\n")
    student.do(jobs.OpenLesson("data.sql"))
    assert "One row added" in student.said(jobs.Step())
    assert "only the files that you have uploaded" in student.run(".load data.csv E", "lesson")


@pytest.mark.parametrize(
    ("lesson", "problem"),
    [
        ("SELECT 1;\n" + LESSON, "not a lesson"),
        (LESSON.replace("INSERT INTO Part VALUES", "INSERT INTO Pat VALUES"), "Line 6: 3807"),
        (LESSON.replace("PRIMARY INDEX (Id)", "NO PRIMARY INDEX"), "the @solution does not pass"),
    ],
)
def test_a_faulty_lesson_is_found_out_before_it_is_set(setup, lesson, problem):
    teacher = Person(replace(setup, is_confined=True))
    with pytest.raises(errors.Error, match=problem):
        teacher.do(jobs.Vet(setup.class_lessons / "new.sql", lesson))


def test_the_sample_is_built_once_and_each_system_changes_only_its_own(me, student):
    count = "SELECT COUNT(*) + 7 FROM Demo.Department_Table;"
    assert "Loaded the sample" in me.run(".demo\nDELETE FROM Department_Table;")
    assert "Loaded the sample" in student.run(".demo") and "47" in student.run(count)
    assert "47" not in me.run(count) and "already loaded" in me.run(".demo")


def test_the_sample_joins_the_tables_that_are_there(me):
    me.run("CREATE TABLE mine (a INTEGER); INSERT mine (4711);\n.demo")
    assert "4711" in me.run("SELECT a FROM DBC.mine;")
