"""What all plots share. Figures are made without pyplot, so no window or global state is involved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

_STYLE = {
    # Names come from users' files, and must not be read as TeX.
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "pdf.fonttype": 42,
}


@contextmanager
def chart(*paths: Path, size: tuple[float, float] = (6.4, 4.0)) -> Iterator[Figure]:
    """A figure that is saved to each path when the block ends."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, dpi=130)
