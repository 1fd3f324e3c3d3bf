"""Questions and replies as HTML, with mathematics typeset and programs highlighted. Their tags and links stay text."""

import html
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from thinkrun.modules.programs.syntax import parse

from ...text import printable
from .formulas import LONGEST_FORMULA, PLACEHOLDER, as_mathml, put_back_formulas, take_out_formulas

_LONGEST_TEXT = 200_000  # characters of a text that is typeset. A longer one is shown as written
_SIGN_OF_LATEX = re.compile(r"\\[a-z]{2}|\^")  # a command or a power
_START_OF_A_PROGRAM = re.compile(r"\s*(?:def|import|from|#|\w+ = )")
_CONTENT_CHARACTER = re.compile(rf"[^\W_]|{PLACEHOLDER}")  # a letter, a digit or a formula's placeholder
# Matches **bold text**, but not the powers in x**2 + y**2.
_BOLD = re.compile(r"(?<![\w*)\]])\*\*(?=[^\s*])(?P<text>.{1,400}?)(?<=[^\s*])\*\*(?![A-Za-z\d*(])")
_PYTHON_FENCES = ("", "py", "python", "python3")
_LEXER = PythonLexer(stripnl=False)
_FORMATTER = HtmlFormatter(nowrap=True, style="default")

CODE_STYLE = "\n".join(_FORMATTER.get_token_style_defs(".code"))  # type: ignore[no-untyped-call]


def as_code(code: str) -> str:
    """Returns Python code as highlighted HTML."""
    return f'<pre class="code">{pygments.highlight(_clean(code), _LEXER, _FORMATTER)}</pre>'


def as_answer(answer: str) -> str | None:
    """Returns an answer as MathML if it is LaTeX, which often comes without its dollar signs. Else returns None."""
    if len(answer) > LONGEST_FORMULA or not _SIGN_OF_LATEX.search(answer):
        return None
    return as_mathml(_clean(answer).strip("$"), is_display=False)


def as_prose(text: str) -> str | None:
    """Returns Markdown with formulas as HTML, or None for a text that is better shown as written."""
    if len(text) > _LONGEST_TEXT:
        return None
    if _START_OF_A_PROGRAM.match(text) and "\n" in text.strip() and parse(text):
        return as_code(text)
    markdown, formulas = take_out_formulas(_clean(text))
    # Markdown drops the cells of a row that is longer than its table's header, and whatever is nested too deeply.
    for parser in (_markdown_parser(with_tables=True), _markdown_parser(with_tables=False)):
        tokens = parser.parse(markdown)
        kept_text = "".join(token.content + token.info for token in tokens)
        if _content_size(kept_text) >= _content_size(markdown):
            return put_back_formulas(parser.renderer.render(tokens, parser.options, {}), formulas)
    return None


def _clean(text: str) -> str:
    """Returns the text without control characters, lone surrogates, or anything that looks like a placeholder."""
    text = printable(text.replace("\r\n", "\n"))
    text = text.replace(PLACEHOLDER, "\ufffd")
    return text.encode(errors="replace").decode()


def _content_size(text: str) -> int:
    return len(_CONTENT_CHARACTER.findall(text))


@cache
def _markdown_parser(*, with_tables: bool) -> MarkdownIt:
    """Returns a parser without the rules that would swallow signs, as emphasis does in 2*n*n."""
    rules = ["heading", "list", "fence", "backticks", "newline", "hr"]
    if with_tables:
        rules.append("table")
    parser = MarkdownIt("zero", {"breaks": True, "maxNesting": 100})
    parser.enable(rules)
    parser.inline.ruler.push("bold", _parse_bold)
    parser.add_render_rule("fence", _render_fence)
    parser.add_render_rule("list_item_open", _render_list_item)
    return parser


def _parse_bold(state: StateInline, silent: bool) -> bool:
    """Consumes bold text at the parser's position, as an inline rule of markdown-it. Returns whether there was any."""
    match = _BOLD.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("strong_open", "strong", 1)
        state.push("text", "", 0).content = match["text"]
        state.push("strong_close", "strong", -1)
    state.pos = match.end()
    return True


def _render_fence(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Highlights a fenced block if it is Python, and else shows it under the name of its language."""
    language = tokens[index].info.strip()
    code = tokens[index].content
    if language.lower() not in _PYTHON_FENCES:
        return f"<pre><small>{html.escape(language)}</small>\n{html.escape(code)}</pre>"
    if PLACEHOLDER in code:
        # Highlighting would take the placeholder apart, and the formula would be lost.
        return f"<pre>{html.escape(code)}</pre>"
    return as_code(code)


def _render_list_item(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """Opens a list item, which keeps the number that it was written with."""
    number = tokens[index].info
    return f'<li value="{int(number)}">' if number else "<li>"
