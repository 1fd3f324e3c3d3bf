"""Telling a model's thinking from its reply, when the server sends both as one text."""

import ast
import bisect
import re
import textwrap

from ..programs.syntax import parse

_TAG = r"(?:\w{2,8}:)?(?:think|thinking|thought)"
_MARK = re.compile(
    rf"(?P<opens><{_TAG}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought|inner_prefix)\|>|<\|channel>thought"
    r"|(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?)"
    rf"|(?P<closes></{_TAG}>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought|inner_suffix)\|>|<channel\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final(?:[^\n]{0,40}?<\|message\|>)?|(?-i:assistantfinal))",
    re.IGNORECASE,
)
_WRAPPER = re.compile(
    r"\A\s*<\|(?:START_TEXT|START_RESPONSE|begin_of_solution)\|>"
    r"|<\|(?:END_TEXT|END_RESPONSE|end_of_solution|return)\|>(?:<\|\w+\|>)?\s*\Z"
)
# Without its special tokens, gpt-oss runs the name of a channel into the first word.
_RAW_ANALYSIS = re.compile(r"analysis(?![\s:;,.!?_='’—–-]|$)")
# Some models lay out a whole reply in this tag, so it is thinking only if it comes first and is not all.
_OPENING_SECTION = re.compile(r"\s*<reasoning>(?P<thoughts>.*?)(?:</reasoning>(?P<rest>.*)|\Z)", re.DOTALL)
_QUOTED = re.compile(
    r"(?<![\w`])(``?)[^`\n]{1,500}\1(?![\w`])|“[^“”\n]{1,500}”|‘[^‘’\n]{1,500}’(?!\w)"
    # The prime of f'(x) opens no string.
    r"""|(?<![\w)}'])(?!f'[(' ])[rbf]{0,2}(["'])(?:\\.|(?!\2)[^\\\n]){0,500}"""
    r"(?:(?<! )\2(?!\w)|\2(?![^\s)\]},.:;]))"
)
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[`~]*([\w+#-]*)|(?:```|~~~)([\w+#-]{0,20})[ \t\r]*$", re.MULTILINE)
_MAX_PROGRAM = 200_000

Span = tuple[int, int]


def split_thinking(text: str) -> tuple[str, str]:
    """The visible reply, and the model's thinking. A mark inside a program or a quotation is only text."""
    if (section := _OPENING_SECTION.match(text)) and (section["rest"] is None or section["rest"].strip()):
        return (section["rest"] or "").strip(), section["thoughts"].strip()
    marks = _real_marks(text)
    thinking = _starts_in_analysis(text, marks)
    position = text.index("analysis") + len("analysis") if thinking else 0
    visible: list[str] = []
    thoughts: list[str] = []
    for mark in marks:
        (thoughts if thinking else visible).append(text[position : mark.start()])
        if mark["closes"] and not thinking:
            # A lone closing tag ends a block that the chat template opened.
            thoughts.append("".join(visible))
            visible.clear()
        thinking = bool(mark["opens"])
        position = mark.end()
    (thoughts if thinking else visible).append(text[position:])
    return _WRAPPER.sub("", "".join(visible)).strip(), "\n".join(thoughts).strip()


def _starts_in_analysis(text: str, marks: list[re.Match[str]]) -> bool:
    text = text.lstrip()
    if text.startswith("analysis") and any("final" in mark[0] for mark in marks):
        return True
    return bool(_RAW_ANALYSIS.match(text)) and not _is_program(text)


def _real_marks(text: str) -> list[re.Match[str]]:
    if not (marks := list(_MARK.finditer(text))):
        return []
    # Python allows a dollar sign only in a string or a comment, which is where a program's marks must be.
    masked = _MARK.sub(lambda mark: "$" * len(mark[0]), text)
    for spans in (_code_spans(masked), [quoted.span() for quoted in _QUOTED.finditer(masked)]):
        marks = [mark for mark in marks if not _within(spans, mark.start())]
    end = next((mark.end() for mark in marks if mark["closes"]), None)
    if end and _is_program(_WRAPPER.sub("", masked[end:])):
        return [mark for mark in marks if mark.end() <= end]
    return marks


def _within(spans: list[Span], position: int) -> bool:
    before = bisect.bisect_right(spans, position, key=lambda span: span[0])
    return before > 0 and position < spans[before - 1][1]


def _code_spans(masked: str) -> list[Span]:
    if _is_program(masked):
        return [(0, len(masked))]
    fences = list(_FENCE.finditer(masked))
    # A fence that names a language closes nothing.
    closings = [*(None if any(fence.groups()) else fence.start() for fence in fences), len(masked)]
    spans: list[Span] = []
    for index, fence in enumerate(fences):
        if spans and fence.start() <= spans[-1][1]:
            continue
        # A string in a program may hold fences of its own.
        ends = (end for end in closings[index + 1 : index + 6] if end and _marks_in_strings(masked[fence.end() : end]))
        # Thinking may leave a fence open, so other blocks are paired from the end.
        if end := next(ends, None) or ((len(fences) - index) % 2 == 0 and closings[index + 1]):
            spans.append((fence.end(), end))
    return spans


def _marks_in_strings(masked: str) -> bool:
    """A mark in a comment proves nothing: thinking may have ended there."""
    return "$" in masked and not re.search(r"#[^#\n]*\$", masked) and _is_program(masked)


def _is_program(text: str) -> bool:
    """A value or a label, such as `Answer: 42`, is Python too, but does nothing."""
    tree = parse(textwrap.dedent(text).strip()) if len(text) <= _MAX_PROGRAM else None
    return tree is not None and any(
        isinstance(line.value, ast.Call) if isinstance(line, ast.Expr) else getattr(line, "value", line) is not None
        for line in tree.body
    )
