"""Uses `tdsim --serve` in headless Chromium. `make test-pages` runs this."""

import re

import pytest
from browser import chromium_fixture  # noqa: F401
from playwright.sync_api import expect
from served import Server
from workbench_page import visiting

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server():
    with Server("--demo") as server:
        yield server


@pytest.fixture
def user(chromium, server):
    with visiting(chromium, server.link + "#own") as user:
        expect(user(".object", "Order_Table")).to_contain_text("20,000 rows")
        yield user


def test_a_newcomer_finds_the_rows_moving_in_two_clicks(user):
    assert "key" not in user.page.url
    user.page.emulate_media(reduced_motion="no-preference")
    user.button("Run a join").click()
    user.button("Profile").click()
    expect(user(".player .motion")).to_contain_text("BYNET")
    assert user.button("Play").evaluate(
        "it => (it.click(), document.querySelector('.dot') !== null)"
    )
    for name, words in [("Why this plan", "Joining"), ("Advice", "CREATE JOIN INDEX")]:
        user.button(name).click()
        expect(user(".view")).to_contain_text(words)
    user(".view .to-editor").first.click()
    expect(user(".cm-content")).to_contain_text("CREATE JOIN INDEX")
    user.button(re.compile("^Plan")).click()
    user(".phrase", "all-rows scan").first.hover()
    expect(user(".tip")).to_contain_text("row")


def test_it_runs_a_statement_a_selection_or_everything(user):
    user.write("SELECT '😀' AS First_One;\nSELECT 2 AS Second_One;")
    for keys, wanted in [
        (["ControlOrMeta+Home"], "First_One"),
        (["ControlOrMeta+End", "Shift+Home"], "Second_One"),
    ]:
        with user.finishing("run"):
            user.press(*keys, "Control+Enter")
        expect(user.card.locator("th")).to_have_text(wanted)
    user.run("SELECT '😀';\n.skew Order_Table\nSELECT Order_Totl FROM Order_Table;")
    expect(user(".cm-lintRange-error")).to_have_text("Order_Totl")
    expect(user.card).to_contain_text("Did you mean Order_Total?")
    expect(user(".picture", "Skew factor")).to_be_visible()


def test_the_keyboard_completes_recalls_and_reaches_the_views(user):
    user.write("SELECT Budget FROM Depar")
    user.press("t")
    expect(user(".cm-tooltip-autocomplete")).to_contain_text("Department_Table")
    user.press("Tab")
    expect(user(".cm-content")).to_have_text("SELECT Budget FROM Department_Table")
    expect(user(".cm-content .as-keyword")).to_have_text(["SELECT", "FROM"])
    with user.finishing("run"):
        user.press("Control+Enter")
    expect(user.card).to_contain_text("40 rows found")
    user.write("draft")
    user.press("Alt+ArrowUp")
    expect(user(".cm-content")).to_contain_text("SELECT Budget")
    user.press("Alt+ArrowDown")
    expect(user(".cm-content")).to_have_text("draft")
    user.press(*["Shift+Tab"] * 4, "Enter")  # past the three downloads, to Compare
    expect(user.card.locator(".view")).to_contain_text("rows read")


def test_a_million_rows_scroll_and_an_answer_downloads(user):
    user.run("""SELECT ROW_NUMBER() OVER (ORDER BY 1) * 2 AS Even FROM Order_Table, Customer_Table c
        WHERE c.Customer_Number < 10051 ORDER BY 1;""")
    expect(user.card).to_contain_text("1,000,000 rows found")
    user.card.locator(".window").press("End")
    expect(user.card.locator("td").last).to_have_text("2000000")
    user.card.locator(".window").evaluate("box => { box.scrollTop = box.scrollHeight / 2; }")
    expect(user.card.locator(".place")).to_have_text(re.compile("Rows (499|500),"))
    ordinal, even = user.card.locator("tbody tr").first.locator("td").all_inner_texts()
    assert int(even) == 2 * int(ordinal.replace(",", "")) and user.card.locator("tr").count() < 12
    user.run(f"SELECT '=1+1' AS \"{MARKUP}\", '{MARKUP}' AS B;")
    expect(user.card.locator("td").last).to_have_text(MARKUP)
    with user.page.expect_download() as download:
        user.button("Download as CSV").click()
    assert download.value.path().read_text() == f"{MARKUP},B\n'=1+1,{MARKUP}\n"
    assert user("main img").count() == 0


def test_a_run_is_cancelled_even_after_a_reload_which_loses_nothing(user):
    user.run("SELECT COUNT(*) FROM Product_Table;")
    expect(user.card).to_contain_text("Product_Table")
    user.button("Profile").click()
    user.write(endless := ".REPEAT 100000000\nSELECT 1;")
    expect(user(".player")).to_be_visible()
    user.press("Control+Shift+Enter")
    expect(user.button("Cancel")).to_be_visible()
    user.page.reload()
    expect(user(".cm-line")).to_have_text(endless.split("\n"))
    expect(user(".card", ".REPEAT")).to_be_visible()
    user.button("Cancel").click()
    expect(user.card).to_contain_text(re.compile("Failure (3110|9998)"))
    expect(user(".card", "Product_Table").locator(".player")).to_be_visible()


def test_a_file_is_previewed_and_loaded_by_the_chosen_index(user, tmp_path):
    (file := tmp_path / "my trips.csv").write_text(
        "City,Trip\n" + "".join(f"Oslo,{n}\n" for n in range(900))
    )
    user.button("Load a file…").click()
    user("[type=file]").set_input_files(file)
    expect(user(".indexes tr", "City")).to_contain_text(re.compile("VARCHAR.*88$"))
    expect(user.page.get_by_label("Trip", exact=True)).to_be_checked()
    user.page.get_by_label("City").check()
    user("[name=load]").click()
    expect(user(".object", "my_trips")).to_contain_text(re.compile("900 rows.*skew 88"))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("my answer.sql", "SELECT 6 * 7 AS From_My_File;", "From_My_File"),
        ("one.spl", "CREATE PROCEDURE One (OUT n INT) BEGIN SET n = 1; END;", "has been created"),
    ],
)
def test_a_script_is_uploaded_and_left_in_the_editor_to_run(user, tmp_path, name, text, said):
    (file := tmp_path / name).write_text(text)
    user.button("Load a file…").click()
    user("[type=file]").set_input_files(file)
    user("[name=load]").click()
    expect(user("#own .cm-content")).to_contain_text(f"FILE = {name.replace(' ', '_')}")
    user.page.keyboard.press("Control+Enter")
    expect(user("#own .transcript > :last-child")).to_contain_text(said)


def test_two_sessions_stand_side_by_side_with_their_locks(user):
    with user.finishing("run"):
        user.button("+ Session").click()
    expect(user(".pane")).to_have_count(2)
    user.run("BT; UPDATE Department_Table SET Budget = 1;")
    user.run("SELECT SUM(Budget) FROM Department_Table;", editor=1)
    expect(user(".locks")).to_contain_text("s2 wants READ")
    left, right = (pane.bounding_box() for pane in user(".pane").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    user.run("ET;")
    expect(user.card.locator("td")).to_have_text("40.00")
    user.button("Close").click()
    expect(user(".pane")).to_have_count(1)


def test_a_lesson_is_taken_on_a_tablet(chromium, server):
    tablet = {"viewport": {"width": 820, "height": 1180}, "has_touch": True, "is_mobile": True}
    with visiting(chromium, server.link + "#course", **tablet) as user:
        user.button("The primary index and skew").tap()
        with user.finishing("step"):
            user.button("Run it, and go on").tap()
        expect(user(".coming")).to_contain_text("CREATE SET TABLE Dispatch")
        skip, leave = user.button("Skip to the exercise"), user.button("Leave it, and go on")
        for number in range(3):  # past the prediction and the rewrite, to the design
            posed = user(".exercise").nth(number)
            if number:
                leave.tap()
            expect(posed.or_(skip).first).to_be_visible()
            if not posed.is_visible():
                skip.tap()
            expect(posed).to_be_visible()
            expect(user("body.is-busy")).to_have_count(0)
        expect(posed).to_contain_text("One index for two questions")
        for name, words in [("Hint", "Hint 1 of 3"), ("Check", "Not yet"), ("Solution", "RENAME")]:
            with user.finishing("run"):
                user.button(name).tap()
            expect(user.card).to_contain_text(words)
        user.card.locator(".to-editor").last.tap()
        with user.finishing("run"):
            user(".run-bar .main").tap()
        user.button("Check").tap()
        expect(user.card).to_contain_text("Solved")
        assert user.page.evaluate("document.documentElement.scrollWidth") == 820
        user("nav a", "Course").tap()
        expect(user(".tile", "1 of 3")).to_contain_text("The primary index and skew")
