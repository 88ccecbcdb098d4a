"""The questions as one self-contained HTML page."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from dissensus.data.stamps import checksum
from dissensus.report.check.pixels import Question
from dissensus.report.check.sheet import Sheet
from dissensus.report.page import _script_json

_SCRIPTS = ("static/page.js", "static/view.js", "static/saving.js")
_OWN_SCRIPTS = ("check/answers.js", "check/spot.js", "check/choices.js", "check/main.js")
_STYLES = ("static/report.css", "check/check.css")


def _text(*names: str) -> str:
    return "\n".join(files("dissensus.report").joinpath(name).read_text("utf-8") for name in names)


def page_html(
    sheet: Sheet,
    questions: Sequence[Question],
    choices: Mapping[str, Sequence[str] | None],
    ranges: Mapping[str, str],
) -> str:
    """Render them. Each value of the column "question" has its `choices` of labels, or else a range."""
    script = '"use strict";\n' + _text(*_SCRIPTS, *_OWN_SCRIPTS)
    data = {
        # The report's scripts ask for this list. Who said what is nowhere in the file.
        "raters": [],
        # What the browser keeps belongs to these very questions.
        "key": checksum(sheet.asked),
        "file": sheet.saved_name,
        "header": sheet.header,
        "earlier": sheet.earlier,
        "rows": sheet.asked,
        "choices": [*choices.items()],
        "ranges": [*ranges.items()],
        "questions": questions,
    }
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(_text("check/check.html"))
    return template.render(
        file=sheet.saved_name,
        page_data=_script_json(data),
        style=Markup(_text(*_STYLES)),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
