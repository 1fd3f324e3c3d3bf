"""Puts the page together from its template, script and style sheet."""

import base64
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from ...text import printable
from ..formats import Table
from ..panels import Panel
from ..verdict import Verdict
from ..verdict_text import findings
from .instances import packed
from .typeset import CODE_STYLE


def render_page(
    panels: Sequence[Panel],
    verdicts: Mapping[str, Verdict],
    paper: Table,
    tables: Sequence[Table],
    warnings: Sequence[str],
    plots: Mapping[str, Sequence[str]],
) -> Iterator[str]:
    """Yields the page in pieces, so that the replies need never be in memory together."""
    folder = Path(__file__).parent
    script = Markup((folder / "page.js").read_text(encoding="utf-8"))
    style = Markup((folder / "page.css").read_text(encoding="utf-8"))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["shown"] = printable
    return environment.get_template("page.html").generate(
        verdicts=[list(findings(verdict)) for verdict in verdicts.values()],
        paper=paper,
        tables=tables,
        warnings=warnings,
        plots=plots,
        blocks=packed(panels, verdicts),
        style=style + Markup(CODE_STYLE),
        script=script,
        # The page's security policy names this hash, so no other script can run, whatever a reply holds.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
