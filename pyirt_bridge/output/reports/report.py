"""`report`: a study as a web page, a workbook or a LaTeX document."""

import base64
import io
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy import matplotlib
lazy from pylatexenc.latexencode import UnicodeToLatexEncoder

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, flag, public, require
from pyirt_bridge.output.rendering import render
from pyirt_bridge.output.reports.contents import Contents
from pyirt_bridge.output.reports.excel import workbook
from pyirt_bridge.output.reports.invariance import invariance_contents
from pyirt_bridge.output.reports.learning import learning_contents
from pyirt_bridge.studies.invariance.result import InvarianceStudy
from pyirt_bridge.studies.learning import LearningStudy

_PIXELS_AN_INCH = 110
_SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "report", "svg.image_inline": True}


@public
def report(
    study: InvarianceStudy | LearningStudy, path: str | os.PathLike[str], *, overwrite: bool = False
) -> Path:
    """Write a study's conclusions, tables and methods, and return the path.

    The ending picks the format: ".html" is one self-contained page with the figures, and ".xlsx"
    and ".tex" hold the same text and tables. No report holds anything about a single person.
    """
    require(study, InvarianceStudy, LearningStudy)
    path = Path(path)
    write = FORMATS[choice("file ending", path.suffix.lower(), FORMATS)]
    if not flag("overwrite", overwrite) and path.exists():
        raise DataError(f"{path} already exists. Name another file, or pass overwrite=True.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(write(_contents(study)))
    return path


def _contents(study: InvarianceStudy | LearningStudy) -> Contents:
    if isinstance(study, InvarianceStudy):
        return invariance_contents(study)
    return learning_contents(study)


def _page(contents: Contents) -> bytes:
    figures = []
    for caption, draw in contents.figures:
        figure, picture = draw(), io.BytesIO()
        # The browser sets the text, so it shows any script, whatever matplotlib's font lacks.
        with warnings.catch_warnings(), matplotlib.rc_context(_SVG):
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure.savefig(picture, format="svg", metadata={"Date": None})
        source = base64.b64encode(picture.getvalue()).decode()
        figures.append((caption, source, round(figure.get_figwidth() * _PIXELS_AN_INCH)))
    return render("report.html", {}, contents=contents, figures=figures).encode()


def _document(contents: Contents) -> bytes:
    encoder = UnicodeToLatexEncoder(
        replacement_latex_protection="braces", unknown_char_warning=False
    )

    def escaped(text: str) -> str:
        # The braces keep a leading [ or * from joining the command before it.
        return f"{{{encoder.unicode_to_latex(' '.join(text.split()))}}}"

    return render("report.tex", {"tex": escaped}, contents=contents).encode()


FORMATS: dict[str, Callable[[Contents], bytes]] = {
    ".html": _page,
    ".xlsx": workbook,
    ".tex": _document,
}
