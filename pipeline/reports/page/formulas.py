"""Tells LaTeX from other text between dollar signs, and turns it into MathML."""

import re

import math_core

LONGEST_FORMULA = 3000  # characters

# What stands between the dollar signs of two prices or two variables, and so is no formula.
_NO_FORMULA = re.compile(
    r"^\S[^\\^]*[\s(]$"  # it ends as text before a price does: "5 or "
    r"|^\s*\(?[\d,.]+\)?(?:\s+[A-Za-z]{3,}|\s+\|\s)"  # it opens with an amount, and a word or a table's bar
    r"|^\)"  # it follows a unit, as in "(in $)"
    r"|^[^\w\\]*$"  # it has only signs, as a row of a grid does
    r"|^[^\\^]*\n"  # it runs over a line, with nothing to show that it is LaTeX
    r"|^\{\w+\}$|^\([a-z]+\)$"  # it is ${variable} or $(command)
    r"|(?<![\\\w{])[a-z]{3,} [a-z]{3,} "  # it has two words in a row
)
_UNESCAPED_SIGN = re.compile(r"[%$](?<!\\.)")
_CONVERTER = math_core.LatexToMathML(
    # Chrome draws the arrow of \vec beside its letter.
    macros={"dotsm": r"\cdots", "dotsb": r"\cdots", "dotsc": r"\ldots", "vec": r"\overrightarrow{#1}"},
    allow_unreliable_rendering=True,
    fancy_error=False,
)


def is_formula(between_dollars: str) -> bool:
    """Tells whether the text between two single dollar signs is LaTeX."""
    return not _NO_FORMULA.search(between_dollars)


def as_mathml(tex: str, *, is_display: bool) -> str | None:
    """Returns a formula as MathML, or None if it cannot be read."""
    # A model's bare % means percent, where LaTeX would drop the rest of the line.
    escaped = _UNESCAPED_SIGN.sub(lambda sign: f"\\{sign[0]}", tex)
    try:
        return _CONVERTER.convert_with_local_state(escaped, displaystyle=is_display)
    except (math_core.LatexError, UnicodeEncodeError):
        return None
