"""Redraws the manual's pictures of the demo: ``python docs/pictures.py``. Needs Chromium and Playwright."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import dissensus as ds
from dissensus.experiments.demo import make_demo, make_samples
from dissensus.plots.style import render

IMAGES = Path(__file__).with_name("images")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def save(name, *pngs):
    """Stack the pictures in one file."""
    parts = [Image.open(io.BytesIO(png)).convert("RGB") for png in pngs]
    whole = Image.new("RGB", (max(part.width for part in parts), sum(part.height for part in parts)), "white")
    top = 0
    for part in parts:
        whole.paste(part, (0, top))
        top += part.height
    whole.quantize(dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)


save("tree.png", render(ds.plot_tree(ds.make_report(make_samples().study).tree), "png", dpi=100))
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    make_demo().report().save(Path(folder, "demo.html"))
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
    page = browser.new_page(viewport={"width": 1250, "height": 650})
    page.goto(Path(folder, "demo.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    first = page.screenshot()
    page.locator("#layer").select_option("causes")
    page.locator("nav").get_by_text("Where").click()
    save("report.png", first, page.screenshot(clip={"x": 0, "y": 42, "width": 1250, "height": 608}))
