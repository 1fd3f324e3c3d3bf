"""Questions and replies as HTML, with mathematics typeset and programs highlighted. Their tags and links stay text."""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import math_core
import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from thinkrun.modules.programs.syntax import parse

from ...text import printable

_LONGEST = 200_000  # characters of a text that is typeset. A longer one is shown as written
_LONGEST_FORMULA = 3000
_TEX = f".{{1,{_LONGEST_FORMULA}}}?"
_ENVIRONMENTS = r"(?:align|equation|gather|multline)\*?"
_CODE_OR_MATH = re.compile(
    rf"(?P<code>^ *```.*?(?:^ *```|\Z)|`[^`\n]+`|\\\$)|\\\[(?P<display>{_TEX})\\\]|\$\$(?P<dollars>{_TEX})\$\$"
    rf"|(?P<environment>\\begin\{{{_ENVIRONMENTS}\}}{_TEX}\\end\{{{_ENVIRONMENTS}\}})|\\\((?P<inline>{_TEX})\\\)"
    # A dollar sign that is followed by a digit closes nothing.
    r"|\$(?P<dollar>(?:\\.|[^$\\\n]|\n(?!\n)){1,1000}?)\$(?!\d)"
    r"|(?P<boxed>\\boxed\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){0,300}\})",
    re.DOTALL | re.MULTILINE,
)
# What stands between two prices: it ends as text before a price does, opens with an amount and a word, or has words.
_PROSE = re.compile(
    r"^\S[^\\^]*[\s(]$|^\s*\(?[\d,.]+\)?(?:\s+[A-Za-z]{3,}|\s+\|\s)|^[\s|]+$|(?<![\\\w{])[a-z]{3,} [a-z]{3,} "
)
_PLACE = "\ue000"  # stands for a formula while the Markdown around it is read
_BOLD = re.compile(r"(?<![\w*)\]])\*\*(?=[^\s*])(.{1,400}?)(?<=[^\s*])\*\*(?![A-Za-z\d*(])")
_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True, style="default")
_FORMULAS = math_core.LatexToMathML(
    macros={"dotsm": r"\cdots", "dotsb": r"\cdots", "dotsc": r"\ldots"},
    allow_unreliable_rendering=True,
    fancy_error=False,
)

CODE_STYLE = "\n".join(_FORMATTER.get_token_style_defs(".code"))  # type: ignore[no-untyped-call]


def as_code(code: str) -> str:
    return f'<pre class="code">{pygments.highlight(_clean(code), _LEXER, _FORMATTER)}</pre>'


def as_answer(answer: str) -> str | None:
    """Answers are often LaTeX without its dollar signs."""
    is_latex = len(answer) <= _LONGEST_FORMULA and re.search(r"\\[a-z]{2}|\^", answer)
    return _formula(_clean(answer).strip("$"), is_display=False) if is_latex else None


def as_prose(text: str) -> str | None:
    """None for a text that is better shown as written."""
    if len(text) > _LONGEST:
        return None
    if re.match(r"\s*(?:def|import|from|#|\w+ = )", text) and "\n" in text.strip() and parse(text):
        return as_code(text)
    marked, formulas = _without_formulas(_clean(text))
    # Markdown drops the cells of a row that is longer than its table's header, and whatever is nested too deeply.
    for parser in (_markdown(with_tables=True), _markdown(with_tables=False)):
        tokens = parser.parse(marked)
        if _signs("".join(token.content + token.info for token in tokens)) >= _signs(marked):
            rendered = parser.renderer.render(tokens, parser.options, {})
            return re.sub(rf"{_PLACE}(\d+){_PLACE}", lambda place: formulas[int(place[1])], rendered)
    return None


def _clean(text: str) -> str:
    return printable(text.replace("\r\n", "\n")).replace(_PLACE, "\ufffd").encode(errors="replace").decode()


def _without_formulas(text: str) -> tuple[str, list[str]]:
    pieces, formulas, done, start = [], list[str](), 0, 0
    while found := _CODE_OR_MATH.search(text, start):
        kind, start = str(found.lastgroup), found.end()
        if kind == "dollar" and _PROSE.search(found[kind]):
            start = found.start() + 1
        elif kind != "code":
            formula = _formula(found[kind], is_display=kind in ("display", "dollars", "environment"))
            pieces += [text[done : found.start()], f"{_PLACE}{len(formulas)}{_PLACE}"]
            formulas.append(formula or html.escape(found[0]))
            done = start
    return "".join([*pieces, text[done:]]), formulas


def _formula(tex: str, *, is_display: bool) -> str | None:
    """A model's bare % means percent, where LaTeX would drop the rest of the line."""
    try:
        return _FORMULAS.convert_with_local_state(re.sub(r"(?<!\\)([%$])", r"\\\1", tex), displaystyle=is_display)
    except math_core.LatexError:
        return None


def _signs(text: str) -> int:
    return len(re.findall(rf"[^\W_]|{_PLACE}", text))


@cache
def _markdown(*, with_tables: bool) -> MarkdownIt:
    """Without the rules that would swallow a program's or a formula's signs, as emphasis does in 2*n*n."""
    parser = MarkdownIt("zero", {"breaks": True, "maxNesting": 100})
    parser.enable(["heading", "list", "fence", "backticks", "newline", "hr", *["table"] * with_tables])
    parser.inline.ruler.push("bold", _bold)
    parser.add_render_rule("fence", _fence)
    parser.add_render_rule("list_item_open", _item)
    return parser


def _bold(state: StateInline, silent: bool) -> bool:
    if not (found := _BOLD.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("strong_open", "strong", 1)
        state.push("text", "", 0).content = found[1]
        state.push("strong_close", "strong", -1)
    state.pos = found.end()
    return True


def _fence(_: Any, tokens: Sequence[Token], place: int, *__: Any) -> str:
    language, code = tokens[place].info.strip(), tokens[place].content
    if language.lower() in ("", "py", "python", "python3"):
        return as_code(code) if _PLACE not in code else f"<pre>{html.escape(code)}</pre>"
    return f"<pre><small>{html.escape(language)}</small>\n{html.escape(code)}</pre>"


def _item(_: Any, tokens: Sequence[Token], place: int, *__: Any) -> str:
    """It keeps the number that it was written with."""
    return f'<li value="{int(number)}">' if (number := tokens[place].info) else "<li>"
