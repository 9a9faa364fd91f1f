import io
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from plume_locator.core.estimate import Estimate
from plume_locator.core.trace import Step
from plume_locator.recording.report import write_report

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


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test on any script error or request."""
    page, complaints = browser.new_page(viewport={"width": 1100, "height": 900}), []
    page.on("pageerror", complaints.append)
    page.on("console", complaints.append)
    page.on("request", lambda request: request.is_navigation_request() or complaints.append(request))

    def show(*arguments, **options):
        write_report(tmp_path / "report.html", *arguments, **options)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert complaints == []


def pixels(page, selector):
    return np.asarray(Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB"), dtype=int)


def gas_pixels(page, selector):
    """How many are in the warm colours of high readings."""
    red, _, blue = pixels(page, selector).T
    return np.sum((red > 200) & (blue < 130))


def test_the_slider_and_the_play_button_replay_the_search(show, sweep):
    page = show(sweep, FOUND, steps=STEPS, bounds=((0, 0, 0), (5, 4, 2)), truth_m=(1, 2, 0.5))
    assert page.inner_text("#now") == "3:20 of 3:20 · within 0.12 m"
    assert min(gas_pixels(page, panel) for panel in ("#room", "#maps", "#traces")) > 100
    at_the_end = gas_pixels(page, "#room")
    page.fill("#time", "300")
    assert page.inner_text("#now") == "1:00 of 3:20 · within 1.00 m"
    assert gas_pixels(page, "#room") < at_the_end / 4
    page.fill("#time", "980")
    page.click("text=Play")
    page.wait_for_selector("button:text-is('Replay')")
    assert page.input_value("#time") == "1000"


def test_dragging_rotates_the_view_and_a_double_click_resets_it(show, sweep):
    page = show(sweep, FOUND)
    before = pixels(page, "#room")
    page.drag_and_drop(
        "#room", "#room", source_position={"x": 200, "y": 200}, target_position={"x": 330, "y": 240}
    )
    assert np.mean(pixels(page, "#room") != before) > 0.02
    page.dblclick("#room")
    assert np.mean(pixels(page, "#room") != before) < 0.001


def test_names_from_the_users_file_stay_text(show, sweep):
    name = "</script><b id=bold>A & B</b>"
    page = show(sweep, FOUND, title=name, notes=[name], sensor_names=[name])
    assert page.locator("#bold").count() == 0
    assert all(name in page.inner_text(place) for place in (".subject", "#notes", "#sensors"))


def test_surveys_clean_air_and_empty_searches_are_drawn_even_on_a_phone(show, sweep):
    unknown = replace(FOUND, radius95=np.inf, status="searching")
    for readings, estimate, end in [
        (replace(sweep, t_s=None, sensor=None, wind_m_s=np.ones((800, 2))), FOUND, "800"),
        (replace(sweep, value=np.ones(800)), replace(FOUND, status="no_gas"), "3:20"),
        (sweep.select(slice(1)), unknown, "0:00"),
        (sweep.select(slice(0)), unknown, "0:00"),
    ]:
        page = show(readings, estimate)
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.inner_text("#now") == f"{end} of {end}"
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
