"""What all plots share. Figures are made without pyplot, so no window or global state is involved."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

# The first has no Chinese, Japanese or Korean, for which one of the others may be installed.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "Arial Unicode MS")
_STYLE = {
    "font.family": [name for name in _FONTS if name in font_manager.get_font_names()],
    "svg.fonttype": "none",  # the browser then draws the text, in any script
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
    """Yields a figure of `size` inches, and saves it to each path when the block ends."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(path, dpi=130)


def as_svg(figure: Figure) -> str:
    """Returns the figure as an `<svg>` element, to stand inside a web page. Call it within `chart`."""
    content = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(content, format="svg", metadata=no_metadata)
    return "<svg" + content.getvalue().partition("<svg")[2]
