import base64
import io
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from plume_locator.core.estimate import Estimate
from plume_locator.core.readings import Readings
from plume_locator.core.source import Candidate, Source
from plume_locator.core.trace import Step
from plume_locator.estimation.events import Event
from plume_locator.recording.report import write_page
from plume_locator.recording.result import Result, Watch

FOUND = Estimate.round((1, 2, 0.4), 0.12, "found")
STEPS = [
    Step(
        100.0 + 50 * n,
        (4.0 - n, 2.0, 0.0),
        np.ones((2, 3)),
        Estimate.round((2, 2, 1), 2 / (n + 1), "searching"),
    )
    for n in range(4)
]


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not os.environ.get("CI"):
        pytest.importorskip("playwright")
        if not chromium:
            pytest.skip("Chromium is not installed")
    assert chromium, "CI must install Chromium"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def screens(browser):
    """A desktop's page, a phone's, and their script errors and requests. New pages are slow to open."""
    desktop = browser.new_page(viewport={"width": 1100, "height": 950})
    phone = browser.new_page(viewport={"width": 380, "height": 700}, has_touch=True, is_mobile=True)
    complaints = []
    for page in (desktop, phone):
        page.on("pageerror", complaints.append)
        page.on("console", complaints.append)
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request))
    return desktop, phone, complaints


@pytest.fixture
def show(screens, tmp_path):
    """Opens a report, and fails the test on any complaint."""
    desktop_page, phone_page, complaints = screens
    complaints.clear()

    def show(*arguments, phone=False, **options):
        page = phone_page if phone else desktop_page
        write_page(tmp_path / "report.html", Result(*arguments, **options))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    desktop_page.emulate_media(media="null")
    assert complaints == []


@pytest.fixture
def array():
    """27 fixed sensors on nine masts, of which number 13, in the middle, meets gas."""
    sensor, t_s = np.tile(np.arange(27), 100), np.repeat(np.arange(100.0), 27)
    return Readings(
        1.0 + np.argwhere(np.ones((3, 3, 3)))[sensor], 7.0 * (sensor == 13) * (t_s > 20), t_s, sensor
    )


def on_plan(page, x_m, y_m):
    return dict(zip("xy", page.evaluate("at => planFrame().project(at)", [x_m, y_m]), strict=True))


def swipe(page, selector, *fingers):
    """Each finger goes from one offset from the element's middle to another."""
    page.eval_on_selector(selector, "element => element.scrollIntoView({block: 'center'})")
    box, session = page.locator(selector).bounding_box(), page.context.new_cdp_session(page)
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    for step, places in enumerate(np.linspace(*np.swapaxes(fingers, 0, 1), 6)):
        points = [{"x": x, "y": y} for x, y in (middle + places).tolist()]
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_timeout(120)  # a finger that rests starts no fling
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def pixels(page, selector):
    """Of a canvas, on white. This is far quicker than a screenshot."""
    png = base64.b64decode(page.eval_on_selector(selector, "canvas => canvas.toDataURL()").partition(",")[2])
    drawn = Image.open(io.BytesIO(png)).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn), int)[..., :3]


def gas_pixels(page, selector):
    """How many are in the warm colours of high readings."""
    red, _, blue = pixels(page, selector).T
    return np.sum((red > 200) & (blue < 130))


def test_the_slider_and_the_play_button_replay_the_search(show, sweep):
    page = show(sweep, FOUND, steps=STEPS, bounds=((0, 0, 0), (5, 4, 2)), truth_m=(1, 2, 0.5))
    assert page.inner_text("#now") == "3:20 of 3:20 · within 0.12 m"
    assert min(gas_pixels(page, panel) for panel in ("#plan", "#traces")) > 100
    assert "Robot" in page.inner_text("#legend")
    at_the_end = gas_pixels(page, "#plan")
    page.fill("#time", "300")
    assert page.inner_text("#now") == "1:00 of 3:20 · within 1.00 m"
    assert gas_pixels(page, "#plan") < at_the_end / 4
    page.fill("#time", "980")
    page.click("text=Play")
    page.wait_for_selector("button:text-is('Replay')")
    assert page.input_value("#time") == "1000"


def test_dragging_rotates_the_view_and_a_double_click_resets_it(show, sweep):
    page = show(sweep, FOUND)
    before = pixels(page, "#room")
    page.drag_and_drop(
        "#room", "#room", source_position={"x": 200, "y": 200}, target_position={"x": 70, "y": 240}
    )
    assert np.mean(pixels(page, "#room") != before) > 0.02
    page.dblclick("#room")
    assert np.mean(pixels(page, "#room") != before) < 0.001


def test_a_recordings_estimate_waits_for_its_end_and_back_keeps_slider_and_pictures_together(show, sweep):
    def source_pixels():
        return np.sum(np.abs(pixels(page, "#plan") - (0, 121, 92)).max(axis=2) < 20)

    page = show(sweep, FOUND)
    assert source_pixels() > 30
    page.fill("#time", "100")
    assert source_pixels() == 0
    page.goto("about:blank")
    page.go_back()
    shown = page.input_value("#time"), page.inner_text("#now"), source_pixels() > 0
    assert shown in [("1000", "3:20 of 3:20", True), ("100", "0:20 of 3:20", False)]


def test_the_gas_can_be_read_at_a_spot_with_its_unit(show, sweep):
    level = replace(sweep, value=np.where(sweep.position_m[:, 0] < 2.5, 5.0 + 3 * sweep.sensor, 0.0))
    page = show(level, FOUND, gas_unit="ppb")
    page.hover("#plan", position=on_plan(page, 1.5, 2))
    told = page.inner_text("#readout")
    assert re.search(r"x = 1\.[45]\d, y = [12]\.\d\d m\n.*0.90 m: 8 \(ppb\)\n.*0.30 m: 5 \(ppb\)", told)
    assert "ppb" in page.inner_text("#scale")


def test_a_trace_names_its_sensor_and_place_and_a_sensor_marks_its_trace(show, array):
    page = show(array, FOUND, sensor_names=[f"S{number}" for number in range(27)])
    box = page.locator("#traces").bounding_box()
    page.hover("#traces", position={"x": 500, "y": box["height"] / 2 - 12})
    assert page.inner_text("#readout").startswith("S13\n(2.00, 2.00, 2.00) m\n7 (")
    page.hover("h1")
    unmarked = pixels(page, "#traces")
    page.hover("#plan", position=on_plan(page, 3, 1))
    assert page.inner_text("#readout").startswith("S19\n(3.00, 1.00, 2.00) m")
    assert page.inner_text("tr.chosen").startswith("S19")
    marked_rows = np.flatnonzero((pixels(page, "#traces") != unmarked).any(axis=(1, 2)))
    assert (np.median(marked_rows) - 8) // 16 == 19


def test_a_watch_shows_its_events_on_a_timeline(show, array):
    events = [
        Event(1, 20.0, 60.0, False, (13,), "found", Source((2, 2, 2), 0.5, 30.0, (10.0, 90.0))),
        Event(2, 80.0, 99.0, True, (13,), "uncertain", None),
    ]
    page = show(array, Watch(events, [(3, 50.0, None)]))
    assert page.inner_text("h1") == "2 leak events"
    assert re.search(r"30 g/h.*still going on.*silent from 0:00:50", page.inner_text("main"), re.DOTALL)
    for x, told in [(450, "Event 1: 0:20 to 1:00"), (950, "Event 2: 1:20 to 1:39")]:
        page.hover("#traces", position={"x": x, "y": 15})
        assert page.inner_text("#readout") == told


def test_names_from_the_users_file_stay_text(show, array):
    name = "</script><b id=bold>A & B</b>"
    estimate = replace(FOUND, described=(Source(FOUND.position, 0.1, candidates={name: 1.0}),), notes=(name,))
    places = [Candidate(name, (1, 1, 1), (2, 2, 2))]
    page = show(array, estimate, title=name, notes=[name], sensor_names=[name] * 27, candidates=places)
    page.hover("#plan", position=on_plan(page, 1.5, 1.5))
    assert page.locator("#bold").count() == 0
    for place in (".subject", "#notes", "#sensors", ".chance", "#readout"):
        assert name in page.inner_text(place)


def test_a_search_prints_on_one_a4_page_whole_unstretched_and_without_controls(show, sweep):
    page = show(sweep, FOUND, steps=STEPS, truth_m=(1, 2, 0.5))
    page.fill("#time", "100")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    assert page.inner_text("#now").startswith("0:20") and page.is_visible("#time")
    page.emulate_media(media="print")
    page.wait_for_selector("html.paper")
    assert page.locator(":is(button, input, select):visible").count() == 0
    headline = np.asarray(Image.open(io.BytesIO(page.locator("h1").screenshot())).convert("L"))
    assert headline.min() < 40 and np.median(headline) == 255
    stretch = "all => all.map(c => c.width / c.height / (c.clientWidth / c.clientHeight))"
    assert page.eval_on_selector_all("canvas", stretch) == pytest.approx([1] * 4, abs=0.01)
    assert gas_pixels(page, "#plan") > 100


def test_a_finger_scrolls_over_every_picture_and_changes_none(show, sweep):
    page = show(sweep, FOUND, steps=STEPS, notes=["to scroll to"] * 30, phone=True)
    views = page.evaluate("[planView, roomView]")
    for selector in ("#plan", "#time", "#room", "#traces"):
        page.eval_on_selector(selector, "element => element.scrollIntoView({block: 'center'})")
        before = page.evaluate("scrollY")
        swipe(page, selector, [(-40, 0), (-30, -90)])
        page.wait_for_function("before => scrollY > before", arg=before)
    assert page.input_value("#time") == "1000" and page.evaluate("[planView, roomView]") == views


@pytest.mark.parametrize("name", ["plan", "room"])
def test_two_fingers_zoom_and_pan_without_turning_and_a_button_resets(show, sweep, name):
    page = show(sweep, FOUND, phone=True)
    home = page.evaluate(f"{name}View")
    swipe(page, f"#{name}", [(-30, 0), (-60, 50)], [(30, 0), (60, 50)])
    view = page.evaluate(f"{name}View")
    assert view["zoom"] == pytest.approx(2, rel=0.1) and view["shift"][1] > 25
    assert {**view, "zoom": 1, "shift": [0, 0]} == home
    page.tap(f"[data-view={name}] >> text=Reset")
    assert page.evaluate(f"{name}View") == home
    page.tap("#plan", position=on_plan(page, 1, 2))
    assert "Gas at z = 0.30 m" in page.inner_text("#readout") and page.is_visible("#readout")


def test_surveys_clean_air_and_empty_searches_are_drawn_even_on_a_phone(show, sweep):
    unknown = replace(FOUND, radius95=np.inf, status="searching")
    for readings, estimate, now in [
        (replace(sweep, t_s=None, sensor=None, wind_m_s=np.ones((800, 2))), FOUND, "Reading 800 of 800"),
        (replace(sweep, value=np.ones(800)), replace(FOUND, status="no_gas"), "3:20 of 3:20"),
        (sweep.select(slice(1)), unknown, "0:00 of 0:00"),
        (sweep.select(slice(0)), unknown, "0:00 of 0:00"),
    ]:
        page = show(readings, estimate, phone=True)
        page.tap("#traces")
        assert page.inner_text("#now") == now
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
