"""Puts the page together from its template, script and style sheet."""

import base64
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from ...text import printable
from ..report import Content
from ..verdict_text import findings
from .instances import packed
from .typeset import CODE_STYLE


def render_page(content: Content, plots: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Yields the page in pieces, so that the replies need never be in memory together."""
    folder = Path(__file__).parent
    script = Markup((folder / "page.js").read_text(encoding="utf-8"))
    style = Markup((folder / "page.css").read_text(encoding="utf-8"))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["shown"] = printable
    return environment.get_template("page.html").generate(
        verdicts=[list(findings(verdict)) for verdict in content.verdicts.values()],
        paper=content.paper,
        agreement_tables=content.agreement_tables,
        tables=content.tables,
        warnings=content.warnings,
        plots=plots,
        # The plot of the cascades comes second, and stands beside the first.
        leading_plots=2 if content.cascades else 1,
        blocks=packed([*content.panels, *content.without_gold], content.verdicts),
        style=style + Markup(CODE_STYLE),
        script=script,
        # The page's security policy names this hash, so no other script can run, whatever a reply holds.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
