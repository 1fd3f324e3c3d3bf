"""Telling a model's thinking from its reply, when the server sends both as one text."""

import ast
import bisect
import re
import textwrap

from ..programs.syntax import parse

_MAX_PROGRAM_CHARACTERS = 200_000
# How many later fences are tried as the end of a program whose strings hold fences of their own.
_MAX_CLOSING_FENCES = 5

# "think", "seed:think"
_TAG = r"(?:\w{2,8}:)?(?:think|thinking|thought)"
_MARK = re.compile(
    # "<think>", "[THINK]", "<|START_THINKING|>", or gpt-oss's "<|channel|>analysis"
    rf"(?P<opens><{_TAG}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought|inner_prefix)\|>|<\|channel>thought"
    r"|(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?)"
    # "</think>", "[/THINK]", "<|END_THINKING|>", or gpt-oss's "<|channel|>final" and "assistantfinal"
    rf"|(?P<closes></{_TAG}>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought|inner_suffix)\|>|<channel\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final(?:[^\n]{0,40}?<\|message\|>)?|(?-i:assistantfinal))",
    re.IGNORECASE,
)
# Tokens around the visible reply, such as "<|START_RESPONSE|>" and "<|END_RESPONSE|>".
_WRAPPER = re.compile(
    r"\A\s*<\|(?:START_TEXT|START_RESPONSE|begin_of_solution)\|>"
    r"|<\|(?:END_TEXT|END_RESPONSE|end_of_solution|return)\|>(?:<\|\w+\|>)?\s*\Z"
)
# Without its special tokens, gpt-oss runs the name of a channel into the first word: "analysisMaybe 3".
_RAW_ANALYSIS = re.compile(r"analysis(?![\s:;,.!?_='’—–-]|$)")
# Some models lay out a whole reply in this tag, so it is thinking only if it comes first and is not all.
_OPENING_SECTION = re.compile(r"\s*<reasoning>(?P<thoughts>.*?)(?:</reasoning>(?P<reply>.*)|\Z)", re.DOTALL)
_QUOTED = re.compile(
    # A stretch of one line in backticks or in curly quotation marks: “<think>”
    r"(?<![\w`])(``?)[^`\n]{1,500}\1(?![\w`])|“[^“”\n]{1,500}”|‘[^‘’\n]{1,500}’(?!\w)"
    # Or a string as Python writes it: r'</think>'. The prime of f'(x) opens no string.
    r"""|(?<![\w)}'])(?!f'[(' ])[rbf]{0,2}(["'])(?:\\.|(?!\2)[^\\\n]){0,500}"""
    r"(?:(?<! )\2(?!\w)|\2(?![^\s)\]},.:;]))"
)
# A fence at the start or the end of a line: "```python", "~~~". Either group is its language.
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[`~]*([\w+#-]*)|(?:```|~~~)([\w+#-]{0,20})[ \t\r]*$", re.MULTILINE)

# Where a stretch of text starts and ends.
Span = tuple[int, int]


def split_thinking(text: str) -> tuple[str, str]:
    """Returns the visible reply, and the model's thinking. A mark inside a program or a quotation is only text."""
    if section := _OPENING_SECTION.match(text):
        reply = (section["reply"] or "").strip()
        is_cut_off = section["reply"] is None
        if reply or is_cut_off:
            return reply, section["thoughts"].strip()
    marks = _real_marks(text)
    is_thinking = _starts_in_analysis(text, marks)
    position = text.index("analysis") + len("analysis") if is_thinking else 0
    visible: list[str] = []
    thoughts: list[str] = []
    for mark in marks:
        part = text[position : mark.start()]
        if is_thinking:
            thoughts.append(part)
        elif mark["closes"]:
            # A lone closing tag ends a block that the chat template opened.
            thoughts.append("".join(visible) + part)
            visible.clear()
        else:
            visible.append(part)
        is_thinking = bool(mark["opens"])
        position = mark.end()
    if is_thinking:
        thoughts.append(text[position:])
    else:
        visible.append(text[position:])
    reply = _WRAPPER.sub("", "".join(visible))
    return reply.strip(), "\n".join(thoughts).strip()


def _starts_in_analysis(text: str, marks: list[re.Match[str]]) -> bool:
    """Returns whether the text opens with the bare name of gpt-oss's thinking channel."""
    text = text.lstrip()
    if text.startswith("analysis") and any("final" in mark[0] for mark in marks):
        return True
    return bool(_RAW_ANALYSIS.match(text)) and not _is_program(text)


def _real_marks(text: str) -> list[re.Match[str]]:
    """Returns the marks that open or close thinking, without those that are part of a program or a quotation."""
    marks = list(_MARK.finditer(text))
    if not marks:
        return []
    # Python allows a dollar sign only in a string or a comment, which is where a program's marks must be.
    masked = _MARK.sub(lambda mark: "$" * len(mark[0]), text)
    code_spans = _code_spans(masked)
    quoted_spans = [quoted.span() for quoted in _QUOTED.finditer(masked)]
    for spans in (code_spans, quoted_spans):
        marks = [mark for mark in marks if not _is_within(spans, mark.start())]
    # If all that follows the thinking is a program, any later mark is part of that.
    thinking_end = next((mark.end() for mark in marks if mark["closes"]), None)
    if thinking_end and _is_program(_WRAPPER.sub("", masked[thinking_end:])):
        return [mark for mark in marks if mark.end() <= thinking_end]
    return marks


def _is_within(spans: list[Span], position: int) -> bool:
    """Returns whether one of the spans, which are in order and do not overlap, holds the position."""
    started = bisect.bisect_right(spans, position, key=lambda span: span[0])
    if started == 0:
        return False
    _, end = spans[started - 1]
    return position < end


def _code_spans(masked: str) -> list[Span]:
    """Returns where a text has code: all of it if it is a program, and else its fenced blocks."""
    if _is_program(masked):
        return [(0, len(masked))]
    fences = list(_FENCE.finditer(masked))
    # Where each fence would close a block. One that names a language closes nothing, and the end of the text does.
    closings = [None if any(fence.groups()) else fence.start() for fence in fences]
    closings.append(len(masked))
    spans: list[Span] = []
    for index, fence in enumerate(fences):
        is_in_last_block = bool(spans) and fence.start() <= spans[-1][1]
        if is_in_last_block:
            continue
        later_closings = closings[index + 1 : index + 1 + _MAX_CLOSING_FENCES]
        end = _end_of_program_with_marks(masked, fence.end(), later_closings)
        # Thinking may leave a fence open, so other blocks are paired from the end.
        opens_a_pair = (len(fences) - index) % 2 == 0
        if end is None and opens_a_pair:
            end = later_closings[0]
        if end:
            spans.append((fence.end(), end))
    return spans


def _end_of_program_with_marks(masked: str, start: int, closings: list[int | None]) -> int | None:
    """Returns the first of the closings up to which the text from `start` is a program with marks in its strings."""
    for end in closings:
        if not end:
            continue
        block = masked[start:end]
        # A mark in a comment proves nothing: thinking may have ended there.
        if "$" in block and not re.search(r"#[^#\n]*\$", block) and _is_program(block):
            return end
    return None


def _is_program(text: str) -> bool:
    """Returns whether the text is Python that does something."""
    if len(text) > _MAX_PROGRAM_CHARACTERS:
        return False
    tree = parse(textwrap.dedent(text).strip())
    return tree is not None and any(map(_does_something, tree.body))


def _does_something(statement: ast.stmt) -> bool:
    """Returns False for a lone value or a label such as `Answer: 42`, which are Python too."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Call)
    if isinstance(statement, ast.AnnAssign | ast.Return):
        return statement.value is not None
    return True
