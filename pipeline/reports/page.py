"""The report as one web page that needs no other file, and runs no script."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from ..store.stored import StoredRun
from ..text import printable
from .comparisons import Comparison
from .formats import Table

_MAX_CASES, _MIN_CASES_A_PAIR = 400, 4
_SHOWN_CHARACTERS = 12_000


def render_page(
    tables: Sequence[Table],
    refusals: Sequence[str],
    plots: Sequence[tuple[str, Path]],
    comparisons: Sequence[Comparison],
) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["shown"] = _shown
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    pictures = [(title, base64.b64encode(path.read_bytes()).decode()) for title, path in plots]
    return template.render(tables=tables, refusals=refusals, pictures=pictures, pairs=_disagreements(comparisons))


def _shown(value: Any) -> str:
    text, half = printable("" if value is None else str(value)), _SHOWN_CHARACTERS // 2
    return (
        text
        if len(text) <= _SHOWN_CHARACTERS
        else f"{text[:half]}\n[... left out here; see results.jsonl ...]\n{text[-half:]}"
    )


def _disagreements(comparisons: Sequence[Comparison]) -> list[dict[str, Any]]:
    """For each pair, its first differing instances, each with one attempt of either side."""
    pairs, wanted = [], dict[StoredRun, dict[str, dict[str, Any]]]()
    for comparison in comparisons:
        differing = [key for key, gap in comparison.gaps.items() if round(gap, 12)]
        cases = []
        for key in differing[: max(_MIN_CASES_A_PAIR, _MAX_CASES // len(comparisons))]:
            sides = []
            for name, ahead in (
                (comparison.strategy, comparison.gaps[key] > 0),
                (comparison.baseline, comparison.gaps[key] < 0),
            ):
                # Of several seeds, show those that make the gap.
                attempts = comparison.panel.whole[name].by_instance[key]
                run, row = (max if ahead else min)(attempts, key=lambda attempt: attempt[1].points)
                sides.append((name, wanted.setdefault(run, {}).setdefault(row.id, {})))
            cases.append(sides)
        if cases:
            pairs.append({"comparison": comparison, "total": len(differing), "cases": cases})
    for run, rows in wanted.items():
        for whole in run.whole():
            rows.get(whole.id, {}).update(whole)
    return pairs
