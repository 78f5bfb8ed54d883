"""Reads pages in headless Chromium, as a reader would. `make test-pages` runs this."""

import pytest
from browser import browser_fixture, chromium_fixture  # noqa: F401
from html_page import HOSTILE_LESSON, JOIN, MARKUP, per_amp
from paths import ROOT

from tdsim.shell.cli import main

SHOTS = ROOT / "build/screenshots"
SCREENS = {"projector": (1920, 1080), "phone": (360, 740)}
LESSON = f"""\
--@lesson A join
.demo
-- Who moves?
.profile {JOIN};
-- The orders do.
EXPLAIN {JOIN};
SELECT COUNT(*) FROM Order_Table;
--@exercise Stay at home
--@run {JOIN};
--@goal rows moved = 0
--@hint Try an index.
--@solution CREATE JOIN INDEX j AS
-- SELECT Customer_Number, Order_Total FROM Order_Table PRIMARY INDEX (Customer_Number);
"""


@pytest.fixture
def publish(tmp_path):
    def publish(script, amps=8):
        (source := tmp_path / "page.sql").write_text(script, encoding="utf-8")
        page = tmp_path / "page.html"
        assert main(["--amps", str(amps), "--html", str(page), str(source)]) == 0
        return page

    return publish


def heights(browser, side):
    return browser.each(f".player .{side} rect", "it.getBBox().height")


def current_step(browser):
    [number] = browser.each(".player .summary b")
    assert browser.each(".box[aria-current=step]", "it.dataset.step") == [number]
    return browser.each(".player .summary span")[0].replace("\xa0", " ")


@pytest.mark.parametrize("amps", [4, 8, 256])
def test_each_step_of_a_profile_shows_its_own_counts(browser, publish, amps):
    browser.open(publish(LESSON, amps))
    stored = per_amp(amps, "Order_Table", "Order_Number")
    sent = per_amp(amps, "Order_Table", "Customer_Number")
    customers = per_amp(amps, "Customer_Table", "Customer_Number")
    paired = [a + b for a, b in zip(sent, customers, strict=True)]
    steps = [
        ("Scan Order_Table, redistribute", "20,000 rows read in Order_Table", stored, sent),
        ("Scan Customer_Table", "5,000 rows read in Customer_Table", customers, customers),
        ("Hash join", "20,000 rows in Spool 2 + 5,000 rows in Spool 3", paired, sent),
        ("Total Spool 4", "20,000 rows in Spool 4", sent, None),
        ("Spool 1", "rows in Spool 5", None, None),
    ]
    fullest = sent.index(max(sent))
    browser.first(".player button", "Play").click()
    for at, (words, label, above, below) in enumerate(steps):
        assert words in current_step(browser) and label in browser.each(".player .label")[0]
        [box] = browser.each(".player", "it.getBoundingClientRect().toJSON()")
        assert -1 < box["top"] < box["bottom"] < browser.value("innerHeight") + 1
        motion = "No row changes AMP." if at else "The BYNET carries 20,000 rows."
        assert browser.each(".player .motion") == [motion]
        crossing = browser.each(".player .route:not(.local)")
        assert not crossing if at else len(crossing) >= min(amps, 32) ** 2 * 0.9
        browser.page.screenshot(path=SHOTS / f"step-{amps}-amps-{at + 1}.png")
        if below:
            drawn, rows = heights(browser, "above") + heights(browser, "below"), above + below
            scale = max(drawn) / max(rows)
            assert drawn == pytest.approx([max(n * scale, 2.5) for n in rows if n], abs=0.01)
            figures = browser.each(".player text:not(.name)")
            if amps <= 8:
                assert figures == [f"{n:,}" for n in rows]
            else:
                assert figures[-1] == f"AMP {below.index(max(below))}: {max(below):,}"
        if above:
            size = (drawing := browser.first(".player svg")).bounding_box()
            drawing.hover(position={"x": size["width"] * (fullest + 0.5) / amps, "y": 40})
            [readout] = browser.each(".readout")
            assert readout.startswith(f"AMP {fullest}: {above[fullest]:,} rows in")
            if not at and amps <= 8:
                assert f"sent {stored[fullest]:,} and received {sent[fullest]:,}." in readout
        # Forced, since at the last step the button says that it is disabled.
        browser.first(".player button", "Next step").click(force=True)

    assert browser.each(".player [aria-disabled=true]") == ["Next step"]
    browser.page.keyboard.press("ArrowLeft")
    assert "Total" in current_step(browser)
    browser.first(".player button", "Back").click()
    assert "join" in current_step(browser)
    browser.first(".box[data-step]", "Scan").click()
    assert "Scan" in current_step(browser)
    assert browser.each(".player [aria-disabled=true]") == ["Back"]


def test_dots_carry_the_rows_to_their_amps(browser, publish):
    browser.open(publish(LESSON), motion="no-preference")
    sent, full = per_amp(8, "Order_Table", "Customer_Number"), heights(browser, "below")
    each = int(browser.each(".readout")[0].split()[4])  # A moving dot is 84 rows.
    browser.value("(window.now = 0, performance.now = () => now, 0)")  # the test keeps the time
    browser.first(".player button", "Play").click()
    assert not any(heights(browser, "below"))

    browser.value("now = SHOWING / 2")
    assert 0 < sum(heights(browser, "below")) < sum(full)
    assert any(browser.each(".dot", "it.r.baseVal.value"))
    browser.page.screenshot(path=SHOTS / "rows-moving.png")

    browser.value("now = SHOWING - 0.001")
    across = browser.each(".dot", "it.cx.baseVal.value / it.ownerSVGElement.viewBox.baseVal.width")
    assert len(across) == pytest.approx(sum(sent) / each, abs=1)
    landed = [int(8 * place) for place in across]
    assert [each * landed.count(amp) for amp in range(8)] == pytest.approx(sent, abs=each)

    browser.value("now = SHOWING")
    assert heights(browser, "below") == full and not browser.each(".dot")


def test_any_plan_can_be_unfolded(browser, publish):
    browser.open(publish(".demo\nSELECT SUM(Order_Total) FROM Order_Table;"))
    assert not browser.each(".player")
    browser.first("summary", "Step through the plan").click()
    browser.first(".player button", "Play").click()
    assert "Total Order_Table" in current_step(browser)
    assert browser.each(".player .messages") == ["8 messages on the BYNET"]
    browser.page.screenshot(path=SHOTS / "unfolded.png")


@pytest.mark.parametrize("screen", SCREENS)
def test_a_phrase_is_explained_when_pointed_at(browser, publish, screen):
    width, height = SCREENS[screen]
    browser.open(publish(LESSON), width, height)
    for phrase, meaning in [("all-rows scan", "Every row is read"), ("hash join", "memory")]:
        browser.first(".phrase", phrase).hover()
        assert meaning in browser.each(".tip")[0]
        [box] = browser.each(".tip", "it.getBoundingClientRect().toJSON()")
        assert 0 <= box["left"] < box["right"] <= width
        assert 0 <= box["top"] < box["bottom"] <= height
    browser.page.screenshot(path=SHOTS / f"phrase-{screen}.png")
    browser.page.keyboard.press("Escape")
    assert not browser.each(".tip")


def test_presenting_shows_a_statement_before_its_answer(browser, publish):
    browser.open(publish(LESSON), *SCREENS["projector"])
    browser.first("nav button", "Present").click()
    for _ in range(3):
        browser.page.keyboard.press("PageDown")
    assert browser.each(".sql")[-1].startswith(".profile") and not browser.each("td")
    browser.page.keyboard.press("PageDown")
    assert "Colossal Stores Inc." in browser.each("td") and "Scan" in current_step(browser)
    browser.page.screenshot(path=SHOTS / "presenting.png")
    for _ in range(4):
        browser.page.keyboard.press("ArrowRight")
    assert "Spool 1" in current_step(browser) and "The orders do." not in browser.each("p")
    [box] = browser.each("[aria-current=step]", "it.getBoundingClientRect().toJSON()")
    assert 0 < box["top"] < box["bottom"] < browser.value("innerHeight")
    browser.page.keyboard.press("ArrowRight")
    assert "The orders do." in browser.each("p")
    browser.first("nav button", "Show all").click()
    assert browser.each(".exercise")


def test_the_theme_follows_the_system_until_it_is_switched(browser, publish):
    def is_dark():
        [paper] = browser.each("body", "getComputedStyle(it).backgroundColor.match(/\\d+/)[0]")
        return int(paper) < 128

    browser.open(publish("SELECT 1;"), scheme="dark")
    assert is_dark()
    browser.first("nav button", "Light").click()
    assert not is_dark()


def test_a_print_has_the_moving_rows_but_no_buttons_or_solution(browser, publish):
    browser.open(publish(LESSON), scheme="dark")
    browser.page.pdf(path=SHOTS / "print.pdf")
    browser.page.emulate_media(media="print")
    assert browser.each(".motion") == ["The BYNET carries 20,000 rows."]
    assert browser.each(".exercise") and not browser.each("button, .help")
    assert browser.each("body", "getComputedStyle(it).backgroundColor") == ["rgb(255, 255, 255)"]


def test_users_text_stays_text(browser, publish):
    browser.open(publish(HOSTILE_LESSON), *SCREENS["phone"])
    browser.each("details", "it.open = true")
    assert browser.value("document.title") == f"Title {MARKUP}"
    assert any(MARKUP in words for words in browser.each(".player .summary"))
    assert browser.value("document.querySelectorAll('img, x-mine, [onclick], script').length") == 1
    assert browser.each("a", "it.protocol") == ["https:", "https:"]
    assert browser.value("document.documentElement.scrollWidth") == SCREENS["phone"][0]


@pytest.mark.parametrize("script", sorted((ROOT / "sessions").glob("*.sql")), ids=lambda s: s.stem)
def test_every_session_fits_a_projector_and_a_phone(browser, publish, script):
    page = publish(script.read_text(encoding="utf-8"))
    browser.open(page)
    browser.each("details", "it.open = true")
    assert len(browser.each(".player")) == len(browser.each(".profile")) > 0
    for screen, (width, height) in SCREENS.items():
        browser.resize(width, height)
        assert browser.value("document.documentElement.scrollWidth") == width
        assert not any(browser.each(".exchange", "it.scrollWidth > it.clientWidth"))
        browser.page.screenshot(path=SHOTS / f"{script.stem}-{screen}.png")
