"""A class on a real server, on loopback: its guards, its names and marks, and its limits."""

import csv
import io
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from secret_lesson import LESSON, SECRETS, SOLUTION
from served import Server, Visitor, until, words

from tdsim.shell.cli import main
from tdsim.workbench import limits
from tdsim.workbench.server import addresses, uploads

UPLOAD_BYTES = 50_000
FOR_EVER = ".REPEAT 100000000\nSELECT 1;"
GREEDY = """\
SELECT a.calendar_date, b.calendar_date FROM Sys_Calendar.Calendar a, Sys_Calendar.Calendar b
WHERE a.day_of_calendar <= 200;"""
TEACHERS = ["", "/class", "/student?seat=1", "/marks.csv"]
GETS = ["/", "/nowhere", "/static/js/api.js", "/renderer/page.css"]
GETS += [f"/api/{call}" for call in ("about", "news", "course", "history", "download")]
GETS += [f"/teacher{call}" for call in TEACHERS]
POSTS = [f"/api/{call}" for call in ("do/run", "cancel", "draft", "join", "leave", "upload")]
POSTS += ["/teacher/assign", "/teacher/lesson"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("class")


@pytest.fixture(scope="module")
def server(folder):
    with Server("--class", folder, ration=(UPLOAD_BYTES, 350 * limits.MEGABYTE, 1.5)) as server:
        yield server


@pytest.fixture(scope="module")
def teacher(server):
    return server.visitor(server.teacher_link)


@pytest.fixture(scope="module")
def ada(server):
    return server.student("Ada")


def test_it_listens_on_loopback_and_says_how_to_open_it(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    assert "--host 0.0.0.0" in server.printed


@pytest.mark.parametrize("key", [None, "", "wrong", "é"])
def test_without_the_secret_nothing_is_served(server, key):
    with httpx.Client(base_url=server.root, trust_env=False, verify=False) as stranger:
        query = {} if key is None else {"key": key}
        answers = [stranger.get(path, params=query) for path in GETS]
        answers += [stranger.post(path, params=query, json={}) for path in POSTS]
    assert {answer.status_code for answer in answers} == {401}
    assert not any("set-cookie" in answer.headers for answer in answers)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Host": "elsewhere.test", "Origin": "http://elsewhere.test"},
        {"Host": "127.0.0.1.elsewhere.test"},
        {"Host": "[broken"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_secret(server, teacher, headers):
    assert teacher.get(server.teacher_link, headers=headers).status_code == 403
    assert teacher.post("/api/cancel", headers=headers).status_code == 403
    assert teacher.post("/api/cancel", headers={"Origin": server.root}).status_code == 200


def test_the_students_secret_opens_nothing_of_the_teachers(server, ada):
    key = server.link.partition("?")[2]
    answers = [ada.get(f"/teacher{call}") for call in TEACHERS] + [ada.get(f"/teacher?{key}")]
    answers += [ada.post(path, json={"key": "01-hashing.sql"}) for path in POSTS[-2:]]
    assert {answer.status_code for answer in answers} == {403}
    assert server.visitor().ask("run", space="own", session="", text="SELECT 1").status_code == 403
    assert ada.ask("save", answer="", path="x.csv").status_code == 404
    for path in ("/static/%2e%2e/limits.py", "/renderer/prose.py", "/renderer/..%2Fparts.py"):
        assert ada.get(path).status_code == 404


def test_a_teacher_can_join_to_see_what_students_see(server):
    both = server.visitor(server.teacher_link)
    assert "Join the class" in both.get(server.link).text and "Help" in both.get("/").text
    both.join("Trying it")
    assert both.get("/api/about").json()["student"] and both.get("/teacher").is_success
    both.post("/api/leave")
    assert both.get("/api/about").json()["student"] is None


def test_a_name_is_taken_only_with_its_code(server, ada):
    code, other = ada.get("/api/about").json()["student"]["code"], server.visitor()
    for name in ("Ada", " ada ", "\N{FULLWIDTH LATIN CAPITAL LETTER A}DA"):
        assert other.join(name).status_code == 409
    assert other.join("Ada", "22222222").status_code == 403
    for name in ("", "A\N{ZERO WIDTH SPACE}da", "x" * 41):
        assert other.join(name).status_code == 422
    assert other.get("/api/history").status_code == 403
    assert other.join("ADA", f"{code[:4]}-{code[4:]}".upper()).status_code == 200
    assert other.get("/api/about").json()["student"]["name"] == "Ada"


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        '{"space": "own"}',
        '{"space": "other", "session": "", "text": ""}',
        '{"space": "own", "session": "", "text": 1}',
        '{"space": "own", "session": "", "text": "\\ud800"}',
        "[" * 100_000,
    ],
    ids=range(7),
)
def test_a_malformed_request_is_refused(ada, body):
    assert ada.post("/api/do/run", content=body).status_code == 400


def test_requests_and_uploads_have_limits(ada, folder):
    text = " " * limits.REQUEST_BYTES
    assert ada.ask("run", space="own", session="", text=text).status_code == 413
    too_much = iter([b"1" * UPLOAD_BYTES, b"1"])  # with no length declared
    assert ada.post("/api/upload?name=a.csv", content=too_much).status_code == 413
    assert ada.post("/api/upload?name=a.exe", content="1").status_code == 422
    for number in range(limits.UPLOADS_KEPT + 1):
        sent = ada.post(f"/api/upload?name=../../../{number}.csv", content=b"1" * UPLOAD_BYTES)
        assert sent.json()["file"] == f"{number}.csv"
    kept = [path.parent.name for path in folder.rglob("*.csv")]
    assert kept == ["uploads"] * limits.UPLOADS_KEPT


@pytest.mark.parametrize(
    ("given", "kept"),
    [("C:\\x\\My data.CSV", "My_data.csv"), ("nul.csv", "nul_.csv"), ("a:b'.csv", "a_b.csv")],
)
def test_an_upload_gets_a_name_that_is_safe_anywhere(given, kept):
    assert uploads.safe_name(given, uploads.DATA_FILES) == kept


def test_a_changed_lesson_inherits_no_marks_from_its_namesake(server, teacher, ada):
    def add(text):
        return teacher.post("/teacher/lesson?name=quiz.sql", content=text).json()["key"]

    harder = LESSON.replace("--@hint", "--@goal rows written = 0\n--@hint")
    assert [add(harder), add(LESSON)] == ["quiz.sql", "quiz.sql"]  # nobody has opened it
    ada.do("open-lesson", key="quiz.sql")
    ada.do("step", to_exercise=True)
    assert "Solved" in ada.run(SOLUTION + ".check", "lesson")
    assert [add(LESSON), add(harder)] == ["quiz.sql", "quiz-2.sql"]
    own = [each for each in ada.get("/api/course").json() if not each["number"]]
    assert {each["title"].split()[-1]: each["exercises"][0]["isPassed"] for each in own} == {
        "(quiz.sql)": True,
        "(quiz-2.sql)": False,
    }


def test_a_runaway_is_stopped_and_costs_nobody_their_work(server, ada):
    bob = server.student("Bob")
    bob.run("CREATE TABLE Kept (A INTEGER); INSERT Kept VALUES (41);")
    assert "does not exist" in ada.run("CREATE VOLATILE TABLE V (A INTEGER); SELECT * FROM Kept;")
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(bob.ask, "run", space="own", session="", text=FOR_EVER)
        assert "Query completed" in ada.run("SELECT 1;")
        assert "1.5 seconds of processor time" in endless.result().text
    greedy = bob.ask("run", space="own", session="", text=GREEDY)
    assert "more than the 350 MB" in greedy.text
    assert " 41 " in bob.run("SELECT A FROM Kept;")
    assert "No rows found" in ada.run("SELECT * FROM V;")


def test_a_run_can_be_cancelled_and_only_one_runs_at_a_time(ada):
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(ada.ask, "run", space="own", session="", text=FOR_EVER)
        until(lambda: ada.news()["isBusy"])
        assert ada.ask("run", space="own", session="", text="SELECT 1").status_code == 409
        ada.post("/api/cancel")
        reply = endless.result().text
    assert re.search("3110|9998|Cancelled", reply)
    assert "Query completed" in ada.run("SELECT 1;")


def test_work_marks_and_links_outlast_a_kill(tmp_path):
    (tmp_path / "lessons").mkdir()
    (tmp_path / "lessons/parts.sql").write_text(LESSON)
    with Server("--class", tmp_path) as first:
        first.visitor(first.teacher_link).post("/teacher/assign", json={"key": "parts.sql"})
        first.student("Idle")
        eve = first.student("=Eve()")
        code = eve.get("/api/about").json()["student"]["code"]
        eve.run("CREATE TABLE Own (A INTEGER); INSERT Own VALUES (41); BT; DELETE Own;")
        eve.do("open-lesson", key="parts.sql")
        eve.do("step", to_exercise=True)
        eve.run(f".check\n.solution\n{SOLUTION}.check\nDELETE Part WHERE Id = 7;\n.check", "lesson")
        eve.post("/api/draft", json={"space": "own", "session": "main", "text": ".LOGON a/b,hush"})
        workers = first.workers()
        first.process.kill()
        until(lambda: not any(map(is_running, workers)))
    assert [s for s in SECRETS if s.encode() in (tmp_path / "class.sqlite-wal").read_bytes()] == []
    with Server("--class", tmp_path) as second:
        eve = Visitor(second.root, first.link.replace(first.root, second.root))
        eve.join("=Eve()", code)
        assert "Solved" in words("".join(card["html"] for card in eve.new_cards()))
        assert eve.get("/api/about").json()["drafts"] == {"own main": ".LOGON b,hidden"}
        assert " 41 " in eve.run("SELECT A FROM Own;")
        assert " 40 " in eve.run("SELECT COUNT(*) FROM Part;", "lesson")
        teacher = Visitor(second.root, first.teacher_link.replace(first.root, second.root))
        marks = teacher.get("/teacher/marks.csv").content.decode("utf-8-sig")
    assert [row[:8] for row in csv.reader(io.StringIO(marks))][1:] == [
        ["'=Eve()", "parts.sql", "1", "Find a part", "pass", "4", "4", "2"],
        ["Idle", "parts.sql", "1", "Find a part", "not tried", "", "", "0"],
    ]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="a process is ended there without warning")
def test_a_server_that_is_terminated_leaves_no_uploads_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Server():
        assert list(tmp_path.glob("tdsim-*/uploads"))
    assert not list(tmp_path.glob("tdsim-*"))


def test_a_folder_or_a_port_in_use_is_a_wrong_call(server, folder, capsys, monkeypatch):
    monkeypatch.setattr("os.environ", {})  # serving leaves settings there for its workers
    assert main(["--serve", "--port", "0", "--class", str(folder)]) == 2
    assert "another tdsim is serving this class" in capsys.readouterr().err
    assert main(["--serve", "--port", server.root.rpartition(":")[2]]) == 2
    assert "Choose another with --port" in capsys.readouterr().err


@pytest.mark.parametrize(
    "call",
    [
        ["--class", "x"],
        ["--port", "1"],
        ["--serve", "a.sql"],
        ["--serve", "--host", ""],
        ["--serve", "--amps", "0"],
        ["--serve", "--class", "x", "--db", "y"],
    ],
)
def test_flags_that_disagree_start_nothing(call, capsys):
    assert main(call) == 2 and capsys.readouterr().err.startswith("tdsim: --")


def test_a_link_for_the_room_never_says_everywhere():
    assert addresses.roots("::1", 80) == ["http://[::1]:80"]
    roots = addresses.roots("0.0.0.0", 80)  # it only lists this machine's addresses
    assert roots and not any("0.0.0.0:" in root or "127.0.0.1" in root for root in roots)
