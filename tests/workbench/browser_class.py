"""A teacher and a student in Chromium, and a student in Firefox. `make test-pages` runs this."""

import pytest
from browser import chromium_fixture, firefox_fixture  # noqa: F401
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from paths import ROOT
from playwright.sync_api import expect
from secret_lesson import LESSON, SECRETS, SOLUTION
from served import Server
from workbench_page import PATIENCE, visiting

NAME = "<img src=x onerror=alert(1)>"
KINDS = """--@predict How is it found?
--@run SELECT Id FROM Part WHERE Kind = 2;
--@ask amps
--@ask access of Part
--@because `Kind` is the primary index.
--@rewrite Find it again
--@run SELECT Id FROM Part WHERE Kind + 0 = 2;
--@goal amps = 1
--@solution SELECT Id FROM Part WHERE Kind = 2;
"""
SHOTS = ROOT / "build/screenshots"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server("--class", tmp_path_factory.mktemp("class")) as server:
        yield server


def test_a_class_from_the_link_to_the_marks(chromium, server, tmp_path):
    (lesson := tmp_path / "parts.sql").write_text(LESSON)
    with visiting(chromium, server.teacher_link) as teacher, visiting(chromium, server.link) as ada:
        expect(teacher(".link")).to_have_text(server.link)
        teacher.page.set_input_files("#own-lesson", lesson)
        expect(teacher("#assignment")).to_have_text("Set now: Parts <b>and</b> places")

        ada.page.get_by_label("Your name").fill(NAME)
        ada.press("Enter")
        code = ada(".code").inner_text()
        ada.button("Done").click()
        with ada.finishing("step"):
            ada.button("Skip to the exercise").click()
        expect(ada(".exercise")).to_contain_text("Make it cheap")
        expect(ada.button("Solution")).to_be_hidden()
        ada.run(f"SELECT '{NAME}' FROM Prat;")
        row = teacher("#students tbody tr", NAME)
        expect(row).to_contain_text("exercise 1")
        expect(row).to_contain_text("3807 Object 'Prat' does not exist.")
        teacher.button(NAME).click()
        expect(teacher("#statements pre")).to_have_text(f"SELECT '{NAME}' FROM Prat;")
        teacher.press("Escape")

        with visiting(chromium, server.link) as elsewhere:
            elsewhere.page.get_by_label("Your name").fill(NAME)
            elsewhere.press("Enter")
            expect(elsewhere("#refusal")).to_contain_text("That name is taken")
            elsewhere.page.get_by_label("Your return code").fill(code)
            elsewhere.press("Enter")
            expect(elsewhere.card).to_contain_text("Prat")
            elsewhere.run(SOLUTION)
            elsewhere.button("Check my design").click()
        expect(ada.card).to_contain_text("Solved")
        expect(row).to_contain_text("Passed")
        with teacher.page.expect_download() as download:
            teacher("a", "Download marks").click()
        assert f'"{NAME}","parts.sql","1","Find a part","pass"' in download.value.path().read_text()

        teacher("#lessons").select_option("01-hashing.sql")
        teacher("#assign").click()
        expect(ada("#assigned")).to_contain_text("Your teacher has set Hashing")
        assert [secret for secret in SECRETS if secret in ada.page.content()] == []
        assert teacher("main img").count() == ada("main img").count() == 0


def test_a_prediction_and_a_rewrite_are_marked_and_shown_as_progress(chromium, server, tmp_path):
    lesson = LESSON.partition("--@exercise")[0].replace("Parts", "Kinds") + KINDS
    (path := tmp_path / "kinds.sql").write_text(lesson)
    with visiting(chromium, server.teacher_link) as teacher, visiting(chromium, server.link) as bo:
        teacher.page.set_input_files("#own-lesson", path)
        expect(teacher("#assignment")).to_contain_text("Set now: Kinds")
        bo.page.get_by_label("Your name").fill("Bo")
        bo.press("Enter")
        bo.button("Done").click()
        with bo.finishing("step"):
            bo.button("Skip to the exercise").click()
        bo.page.get_by_label("Your prediction").fill("8, full scan")
        SHOTS.mkdir(parents=True, exist_ok=True)
        bo.page.screenshot(path=SHOTS / "predicting.png")
        with bo.finishing("run"):
            bo.press("Enter")
        expect(bo("#lesson .transcript")).to_contain_text("It is 1, and you said 8.")
        expect(bo.page.get_by_label("Your prediction")).to_be_hidden()
        bo.page.screenshot(path=SHOTS / "predicted.png")
        with bo.finishing("step"):
            bo.button("Go on").click()
        bo.run("SELECT Id FROM Part WHERE Kind = 2;")
        bo.button("Check my answer").click()
        expect(bo.card).to_contain_text("Solved")
        bo.page.screenshot(path=SHOTS / "rewritten.png")
        row = teacher("#students tbody tr", "Bo")
        expect(row).to_contain_text("1: 0 of 2 goals")
        expect(row).to_contain_text("2: ✓ Passed")
        teacher.page.screenshot(path=SHOTS / "marks.png")
        bo("nav a", "Course").click()
        expect(bo(".tile", "Find it again")).to_contain_text("1 of 2")
        expect(bo("#course h2").last).to_have_text("Cases")
        bo.page.screenshot(path=SHOTS / "course.png")


def test_a_student_in_firefox(server, firefox):
    def shown(selector, words=""):
        script = """return [...document.querySelectorAll(arguments[0])]
            .findLast(it => it.checkVisibility() && it.textContent.includes(arguments[1]))"""
        patiently = Wait(firefox, timeout=PATIENCE / 1000)
        return patiently.until(lambda _: firefox.execute_script(script, [selector, words]))

    firefox.set_window_rect(width=1280, height=800)
    firefox.navigate(server.link)
    server.student("Fox").do("tables", space="own")  # so that no lesson opens by itself
    code = next(s["code"] for s in students(server) if s["name"] == "Fox")
    shown("#been-here").click()
    shown("[name=name]").send_keys("Fox")
    shown("[name=code]").send_keys(code, Keys.ENTER)
    shown(".pane .state", "DBC")
    query = "SELECT calendar_date FROM Sys_Calendar.Calendar ORDER BY 1;"
    shown(".cm-content").send_keys(query, Keys.CONTROL, Keys.ENTER)
    shown(".window").send_keys(Keys.END)
    shown(".window td", "2100-12-31")
    shown("button", "Profile").click()
    assert "73,414 rows read" in shown(".player .label", "read").text
    assert firefox.find_element(By.CSS_SELECTOR, ".dock").rect["height"] > 50
    SHOTS.mkdir(parents=True, exist_ok=True)
    (SHOTS / "workbench-firefox.png").write_bytes(firefox.screenshot(format="binary", full=False))


def students(server):
    return server.visitor(server.teacher_link).get("/teacher/class").json()["students"]
