"""The report as one self-contained HTML page."""

import base64
import hashlib
import importlib
import json
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from dissensus.plots.style import render
from dissensus.report.sections import ORDER
from dissensus.runtime.serialize import plain
from dissensus.runtime.wording import percent

if TYPE_CHECKING:
    from dissensus.report.result import Details, Report

_FILES = files("dissensus.report")
#: Screen pixels for each inch of a figure.
_SCALE = 92
_UNITS = {"table": "item", "objects": "object"}


def _embedded(figure: Figure) -> dict[str, Any]:
    source = "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()
    width, height = (figure.get_size_inches() * _SCALE).round().astype(int).tolist()
    return {"src": source, "width": width, "height": height}


def _script_json(value: Any) -> Markup:
    """JSON in which no name can close the script element around it."""
    return Markup(json.dumps(plain(value), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))


def page_html(report: "Report", details: "Details") -> str:
    """Render `report`. The page's own policy forbids every request, and every script but its own."""
    loader = ChoiceLoader([PackageLoader("dissensus.report", folder) for folder in ("templates", "sections")])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"script_json": _script_json, "thousands": "{:,}".format, "percent": percent}
    shared = {"report": report, "details": details, "source": details.source, "shown": details.views}
    shared |= {"is_table": report.kind == "table", "unit": _UNITS.get(report.kind, "pixel")}
    sections, scripts = [], [_FILES / "static" / f"{name}.js" for name in ("page", "table", "view")]
    for name in ORDER:
        if section := importlib.import_module(f"dissensus.report.sections.{name}").section(report, details):
            figures = {key: _embedded(figure) for key, figure in section.figures.items()}
            body = templates.get_template(f"{name}.html").render(**shared, **section.values, figures=figures)
            sections.append((name, section.title, Markup(body)))
            scripts.append(_FILES / "sections" / f"{name}.js")
    scripts.append(_FILES / "static" / "main.js")
    script = "\n".join(['"use strict";', *(file.read_text("utf-8") for file in scripts if file.is_file())])
    return templates.get_template("report.html").render(
        **shared,
        sections=sections,
        style=Markup((_FILES / "static" / "report.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
