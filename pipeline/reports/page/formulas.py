"""Finds the LaTeX in a text, and turns it into MathML."""

import html
import re

import math_core

LONGEST_FORMULA = 3000  # characters
PLACEHOLDER = "\ue000"  # on both sides of a formula's number, it stands for the formula while Markdown is read

_TEX = f".{{1,{LONGEST_FORMULA}}}?"
_ENVIRONMENTS = r"(?:align|equation|gather|multline)\*?"
_CODE_OR_MATH = re.compile(
    # A fenced block, `a span` or an escaped dollar sign. These are matched so that no formula is sought in them.
    r"(?P<code>^ *```.*?(?:^ *```|\Z)|`[^`\n]+`|\\\$)"
    rf"|\\\[(?P<display>{_TEX})\\\]"  # \[ x \]
    rf"|\$\$(?P<dollars>{_TEX})\$\$"  # $$ x $$
    rf"|(?P<environment>\\begin\{{{_ENVIRONMENTS}\}}{_TEX}\\end\{{{_ENVIRONMENTS}\}})"
    rf"|\\\((?P<inline>{_TEX})\\\)"  # \( x \)
    # $x$, within one paragraph. A dollar sign that is followed by a digit closes nothing.
    r"|\$(?P<dollar>(?:\\.|[^$\\\n]|\n(?!\n)){1,1000}?)\$(?!\d)"
    # A bare \boxed{x}, with up to two levels of braces inside.
    r"|(?P<boxed>\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){0,300}\})",
    re.DOTALL | re.MULTILINE,
)
_DISPLAY_KINDS = ("display", "dollars", "environment")
# What stands between the dollar signs of two prices, and so is no formula.
_BETWEEN_PRICES = re.compile(
    r"^\S[^\\^]*[\s(]$"  # it ends as text before a price does: "5 or "
    r"|^\s*\(?[\d,.]+\)?(?:\s+[A-Za-z]{3,}|\s+\|\s)"  # it opens with an amount, and a word or a table's bar
    r"|^[\s|]+$"  # it is only the border between two cells of a table
    r"|(?<![\\\w{])[a-z]{3,} [a-z]{3,} "  # it has two words in a row
)
_UNESCAPED_SIGN = re.compile(r"(?<!\\)([%$])")
_CONVERTER = math_core.LatexToMathML(
    macros={"dotsm": r"\cdots", "dotsb": r"\cdots", "dotsc": r"\ldots"},
    allow_unreliable_rendering=True,
    fancy_error=False,
)


def take_out_formulas(text: str) -> tuple[str, list[str]]:
    """Returns the text with a numbered placeholder for each formula, and the HTML of the formulas."""
    pieces = []
    formulas: list[str] = []
    copied_to = 0
    search_from = 0
    while match := _CODE_OR_MATH.search(text, search_from):
        kind = str(match.lastgroup)
        search_from = match.end()
        if kind == "dollar" and _BETWEEN_PRICES.search(match[kind]):
            # The second dollar sign may yet open a formula.
            search_from = match.start() + 1
        elif kind != "code":
            pieces.append(text[copied_to : match.start()])
            pieces.append(f"{PLACEHOLDER}{len(formulas)}{PLACEHOLDER}")
            copied_to = match.end()
            mathml = as_mathml(match[kind], is_display=kind in _DISPLAY_KINDS)
            formulas.append(mathml or html.escape(match[0]))
    pieces.append(text[copied_to:])
    return "".join(pieces), formulas


def put_back_formulas(page: str, formulas: list[str]) -> str:
    """Replaces the placeholders of `take_out_formulas` with their formulas."""
    return re.sub(rf"{PLACEHOLDER}(\d+){PLACEHOLDER}", lambda match: formulas[int(match[1])], page)


def as_mathml(tex: str, *, is_display: bool) -> str | None:
    """Returns a formula as MathML, or None if it cannot be read."""
    # A model's bare % means percent, where LaTeX would drop the rest of the line.
    escaped = _UNESCAPED_SIGN.sub(r"\\\1", tex)
    try:
        return _CONVERTER.convert_with_local_state(escaped, displaystyle=is_display)
    except math_core.LatexError:
        return None
