"""What the readers of plans share. A plan may come as prose, as printed lines, or as a Python value."""

import re

_NOISE = re.compile(
    r"\\(?:text\w*|math[a-z]{2}|begin\{\w+\}(?:\{\w+\})?|end\{\w+\}"
    r"|left|right(?!arrow)|q?quad|[,;! ()\[\]])|np\.\w+(?=\()|[*`$&]"
)
_CLOSING = re.compile(
    r"\b(?:final|corrected|revised) (?:answer|plan|solution|sequence|path)|\banswer\s*(?:is|:)", re.IGNORECASE
)
_NUMBERED = re.compile(r"[\s#-]{0,8}(?:step (\d{1,4})\b|(\d{1,4})[.)] )", re.IGNORECASE)
_MAX_CHARACTERS = 100_000


def plain(text: str) -> str:
    """Without LaTeX, Markdown and numpy's wrappers."""
    text = _NOISE.sub("", text[-_MAX_CHARACTERS:].replace("\\\\", "\n").replace("\\n'", "'"))
    return re.sub(r"\\(?:to|rightarrow)\b|→", "->", text).replace("−", "-").replace("\\_", "_").replace("\\ ", " ")


def last_plan(text: str, step: re.Pattern[str]) -> str:
    """The lines of the last plan in a text, given what one of its steps looks like. Empty if there is none.

    A plan is a run of lines with steps. Blank lines, headings and indented or bulleted notes do not break a run; a
    paragraph does. A lone step after a longer run is taken as a remark on it, unless it is announced as the answer.
    """
    text = plain(text)
    for closing in reversed(list(_CLOSING.finditer(text))[-5:]):
        if step.search(text, closing.end()):
            text = text[closing.end() :]
            break
    runs: list[list[str]] = [[]]
    for line in text.split("\n"):
        if step.search(line):
            if _starts_again(line, runs[-1]):
                runs.append([])
            runs[-1].append(line)
        elif _starts_again(line, runs[-1]):
            runs.append([line])
        elif re.match(r"[\s\W]|$|(?i:step|stack|state|after)\b", line):
            runs[-1].append(line)
        else:
            runs.append([])
    plans = [plan for run in runs if step.search(plan := "\n".join(run))]
    return next((plan for plan in reversed(plans) if len(step.findall(plan)) > 1), plans[-1] if plans else "")


def _starts_again(line: str, run: list[str]) -> bool:
    """Whether the line is numbered 1, after a run that got further."""
    opening = _NUMBERED.match(line)
    return bool(opening and int(opening[1] or opening[2]) == 1) and any(
        int(found[1] or found[2]) > 1 for earlier in run if (found := _NUMBERED.match(earlier))
    )
