"""The page in headless Chromium. Every test also fails on a console error or a network request."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import dissensus as ds
from dissensus.report.views import picture as case_picture

HOSTILE = "</script><b>x"
BLUE, ORANGE = [0, 114, 178], [230, 159, 0]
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
    page, faults, path = (
        browser.new_page(viewport={"width": 1300, "height": 900}),
        [],
        tmp_path / "report.html",
    )
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(("data:", path.as_uri())) or faults.append(sent.url))

    def open_report(source, **options):
        ds.make_report(source, **options).save(path)
        page.goto(path.as_uri())
        expect(page.locator("body")).to_have_attribute("data-case", "0")
        return page

    yield open_report
    page.close()
    assert not faults


def share_of(page, canvas, colour=None):
    """The share of a canvas that has this colour, or that is painted at all."""
    return page.locator(canvas).evaluate(
        """(canvas, colour) => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            let count = 0;
            for (let at = 0; at < data.length; at += 4)
                count += colour ? colour.every((value, n) => data[at + n] === value) : data[at + 3] > 0;
            return (4 * count) / data.length;
        }""",
        colour,
    )


def test_the_pictures_show_the_right_pixels(show, discs):
    page, masks = show(ds.Study(discs)), discs["c2"]
    page.locator("#review").get_by_role("button", name="c2").click()
    expect(page.locator("#case-summary")).to_contain_text("c2:")
    strong, weak = np.all(list(masks.values()), axis=0), np.any(list(masks.values()), axis=0)
    assert share_of(page, "#view-consensus", BLUE) == pytest.approx(strong.mean(), rel=0.03)
    assert share_of(page, "#view-consensus", ORANGE) == pytest.approx((weak & ~strong).mean(), rel=0.03)
    assert share_of(page, "#view-ambiguity") == pytest.approx(weak.mean(), rel=0.03)

    page.locator(".concept", has=page.get_by_text("marked by wide", exact=True)).click()
    expect(page.locator("#concept-text")).to_contain_text(f"{masks['wide'].sum():,} pixels")
    assert share_of(page, "#view-concept", BLUE) == pytest.approx(masks["wide"].mean(), rel=0.03)
    expect(page.locator("#rules")).to_contain_text("Everything left marks, wide marks too")

    box = page.locator("#view-outlines").bounding_box()
    page.locator("#view-outlines").hover(
        position={"x": box["width"] * 58.5 / 80, "y": box["height"] * 58.5 / 60}
    )
    expect(page.locator("#pixel")).to_have_text("Row 58, column 58: marked by wide")


def test_every_control_works(show, discs):
    with pytest.warns(ds.DissensusWarning, match="no picture for 2 cases: c3, c4"):
        page = show(ds.Study(discs), images={case: np.zeros((60, 80), np.uint8) for case in ("c1", "c2")})
    names = page.locator("#review tbody th:visible")
    page.locator("#review thead button", has_text="Case").first.click()
    expect(names).to_have_text(["c1", "c2", "c3", "c4"])
    page.locator("#review thead button", has_text="Marked pixels").press("Enter")
    expect(names).to_have_text(["c2", "c1", "c4", "c3"])
    page.locator("#search").fill("C4")
    expect(names).to_have_text(["c4"])

    expect(page.locator("#cases").get_by_text("Previous")).to_be_disabled()
    page.locator("#cases").get_by_text("Next").click()
    expect(page.locator("#lattice select")).to_have_value("c4")
    page.locator("#who select").select_option("c1")
    expect(page.locator("#case-summary")).to_contain_text("c1:")
    assert share_of(page, "#view-consensus") > 0.99
    page.locator("#lattice").get_by_text("Previous").click()
    expect(page.locator("#case-summary")).to_contain_text("c4:")

    assert share_of(page, "#view-outlines", BLUE) > 0
    page.locator("#outlines").get_by_label("left").uncheck()
    assert share_of(page, "#view-outlines", BLUE) == 0 < share_of(page, "#view-outlines")
    page.locator("#outlines-all").click(click_count=2)
    assert share_of(page, "#view-outlines") == 0

    whole = share_of(page, "#view-consensus")
    page.locator("#zoom-in").click()
    zoomed = share_of(page, "#view-consensus")
    page.locator("#view-ambiguity").press("ArrowUp")
    assert whole < zoomed < share_of(page, "#view-consensus")
    for undo in ("#zoom-out", "#zoom-reset"):
        page.locator(undo).click()
        assert share_of(page, "#view-consensus") == whole
        page.locator("#view-consensus").press("+")
    before = page.locator("#view-consensus").bounding_box()["width"]
    page.locator("#large").check()
    assert page.locator("#view-consensus").bounding_box()["width"] > 2 * before


def test_a_volume_opens_on_its_most_contested_slice(show):
    volumes = np.zeros((2, 90, 100, 30), bool)
    volumes[:, 40:50, 70:80, 10:15], volumes[0, 50:58, 70:80, 13] = True, True
    page = show(ds.Masks(volumes, spacing=(1, 1, 4)))
    expect(page.locator("#slice-number")).to_have_text("13 (most contested)")
    contested, agreed = (share_of(page, "#view-consensus", colour) for colour in (ORANGE, BLUE))
    assert contested / agreed == pytest.approx(0.8, rel=0.03)
    page.locator("#slice").press("ArrowLeft")
    expect(page.locator("#slice-number")).to_have_text("12")
    assert share_of(page, "#view-consensus", ORANGE) == 0


def test_a_shrunken_picture_keeps_a_lone_contested_pixel(show, discs, monkeypatch):
    monkeypatch.setattr(case_picture, "_MOST_PIXELS", 300)
    other = discs["c1"]["up"].copy()
    other[57, 77] = True
    page = show({"a": discs["c1"]["up"], "b": other})
    expect(page.locator("#picture-note")).to_contain_text("1/4 size")
    assert share_of(page, "#view-consensus", ORANGE) == pytest.approx(1 / 300, rel=0.1)


def test_label_maps_and_a_region_of_interest(show):
    maps = np.zeros((2, 40, 40), int)
    maps[0, :20], maps[1, :10], maps[1, 10:20] = 1, 1, 2
    page = show(ds.Masks.from_labels(maps, roi=np.indices((40, 40))[1] < 20))
    assert share_of(page, "#view-consensus", ORANGE) == pytest.approx(1 / 8, rel=0.03)
    assert share_of(page, "#view-consensus", [110, 118, 128]) == pytest.approx(1 / 2, rel=0.03)


def test_names_show_as_typed(show, discs):
    cases = {
        f"{HOSTILE}{n}": {**masks, HOSTILE: np.roll(masks["up"], 2, 0)}
        for n, masks in enumerate(discs.values())
    }
    page = show(ds.Study(cases), candidate=HOSTILE)
    for place in (
        ".findings",
        "#review table",
        "#outlines",
        "#case-tree",
        "#case-matrix",
        "#diagram",
        "#command",
    ):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.locator("b", has_text="x").count() == page.locator("b", has_text="pixel").count()


def test_a_tables_concepts_list_their_items(show):
    frame = pd.DataFrame({"item": ["<i>1", "2", "3"], "a": ["<u>", "<u>", "y"], HOSTILE: ["<u>", "y", "y"]})
    page = show(frame)
    page.locator(".concept", has_text='"<u>" by a, ' + HOSTILE).click()
    expect(page.locator("#concept-items")).to_have_text("<i>1")


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("print", 720)])
def test_nothing_spills_off_a_phone_or_a_sheet(show, discs, media, width):
    page = show(ds.Study(discs), candidate="wide", reference="up")
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("nav").is_visible() == (media == "screen")


def test_structures_and_verdicts_are_shown(show, discs):
    maps = {
        case: {r: m * (1 + (np.indices(m.shape)[1] % 20 < 5)) for r, m in own.items()}
        for case, own in discs.items()
    }
    page = show(ds.Study({case: ds.Masks.from_labels(own) for case, own in maps.items()}), candidate="wide")
    expect(page.locator("#structures tbody tr")).to_have_count(2)
    expect(page.locator("#candidates tbody tr")).to_have_count(2)


def test_questions_labels_and_candidates_show_as_typed(show):
    rng = np.random.default_rng(0)
    truth = rng.choice([HOSTILE, "cat", "dog"], 80)
    table = pd.DataFrame(
        {name: np.where(rng.random(80) < 0.2, "dog", truth) for name in ("a", "b", "c", HOSTILE)}
    )
    page = show(
        table.assign(item=np.arange(80) // 2, question=[HOSTILE, "tone"] * 40), candidate=[HOSTILE, "c"]
    )
    for section in ("candidates", "labels"):
        expect(page.locator(f"#{section} table").last).to_contain_text(HOSTILE)
    page.locator("#lattice").get_by_label("Question").select_option("tone")
    expect(page.locator("body")).to_have_attribute("data-case", "1")
    expect(page.locator("table b")).to_have_count(0)


def test_a_disputed_object_opens_with_its_class_and_its_raters(show):
    rows = [
        ("i", "ann", HOSTILE, 10, 10, 30, 30),
        ("j", "bo", "dog", 0, 0, 8, 8),
        ("j", "ann", "cat", 0, 0, 8, 8),
    ]
    rows += [("i", name, "cat", 60, 60, 90, 80) for name in ("ann", "bo")]
    page = show(pd.DataFrame(rows, columns=["image", "rater", "label", "x_min", "y_min", "x_max", "y_max"]))
    expect(page.locator("#object-text")).to_have_text(f"i#0: {HOSTILE}, drawn by ann. Not matched by bo.")
    assert share_of(page, "#view-objects", BLUE) > 0.001
    page.get_by_role("button", name="j#0").click()
    expect(page.locator("#object-text")).to_have_text("j#0: cat, drawn by ann; dog, drawn by bo.")


def test_a_disputed_piece_of_a_volume_opens_on_its_slice(show):
    ann = np.zeros((30, 40, 9), bool)
    ann[2:12, 2:12, 0:3] = True
    bo = ann.copy()
    ann[20:24, 30:34, 7], bo[2:12, 2:16, 1] = True, True
    page = show({"ann": ann, "bo": bo}, objects=True, boundaries=False)
    expect(page.locator("#object-note")).to_have_text("It is seen through slice 8.")
    expect(page.locator("#slice-number")).to_have_text("slice 2 of 9")
    page.get_by_role("button", name="Show in the masks").click()
    expect(page.locator("#slice-number")).to_have_text("slice 8 of 9")
