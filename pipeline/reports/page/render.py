"""Puts the page together from its template, scripts and style sheet."""

import base64
import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from ...text import printable, version
from ..plots import DrawnPanel
from ..report import Content
from ..verdict_text import findings
from .about import About, day_of
from .downloads import Downloads, with_labels_repeated
from .instances import packed, runs_by_dataset

_FOLDER = Path(__file__).parent
# They become one script, in which each uses those before it.
_SCRIPTS = ("blocks.js", "text.js", "address.js", "filters.js", "instances.js", "page.js")


def render_page(content: Content, plots: Mapping[str, Sequence[DrawnPanel]], files: list[Path]) -> Iterator[str]:
    """Yields the page in pieces, so that the replies need never be in memory together. It has the `files` in it."""
    script = Markup("\n".join((_FOLDER / name).read_text(encoding="utf-8") for name in _SCRIPTS))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["shown"] = printable
    environment.filters["with_labels_repeated"] = with_labels_repeated
    about = {}
    for dataset, runs in runs_by_dataset(content).items():
        about[dataset] = [About(shown.name, shown.run) for shown in runs]
    return environment.get_template("page.html").generate(
        day=day_of(time.time()),
        version=version(),
        about=about,
        verdicts=content.verdicts,
        findings=findings,
        paper=content.paper,
        agreement_tables=content.agreement_tables,
        tables=content.tables,
        warnings=content.warnings,
        plots=plots,
        # The plot of the cascades comes second, and stands beside the first.
        leading_plots=2 if content.cascades else 1,
        files=files,
        downloads=Downloads(),
        blocks=packed(content),
        style=Markup((_FOLDER / "page.css").read_text(encoding="utf-8")),
        script=script,
        # The page's security policy names this hash, so no other script can run, whatever a reply holds.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
