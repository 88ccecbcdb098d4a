import os
import shutil
import warnings

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import dissensus as ds


def disc(row, column, radius, shape=(60, 80)):
    y, x = np.indices(shape)
    return (y - row) ** 2 + (x - column) ** 2 <= radius**2


@pytest.fixture
def discs():
    """Four cases. "wide" always marks most, and the smallest object, c3, is the most contested."""
    places = {"c1": (20, 20, 14), "c2": (38, 58, 18), "c3": (48, 12, 4), "c4": (14, 50, 10)}
    return {
        case: {
            "left": disc(row, column - 1, radius),
            "right": disc(row, column + 1, radius),
            "up": disc(row - 1, column, radius),
            "wide": disc(row, column, radius + 3),
        }
        for case, (row, column, radius) in places.items()
    }


@pytest.fixture
def folder(discs, tmp_path):
    for case, masks in discs.items():
        (tmp_path / "study" / case).mkdir(parents=True)
        for rater, mask in masks.items():
            Image.fromarray(mask).save(tmp_path / "study" / case / f"{rater}.png")
    return tmp_path / "study"


QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report in Chromium. The test then fails on any console error or network request."""
    page = browser.new_page(viewport={"width": 1300, "height": 800}, has_touch=True)
    faults, path = [], tmp_path / "report.html"
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(("data:", path.as_uri())) or faults.append(sent.url))

    def open_report(source, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ds.DissensusWarning)
            (source if isinstance(source, ds.Report) else ds.make_report(source, **options)).save(path)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    page.close()
    assert not faults
