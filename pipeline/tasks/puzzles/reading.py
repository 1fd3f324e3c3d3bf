"""What the readers of plans share. A plan may come as prose, as printed lines, or as a Python value."""

import re

_MARKUP = re.compile(
    r"\\(?:text\w*|math[a-z]{2}|begin\{\w+\}(?:\{\w+\})?|end\{\w+\}"  # LaTeX's fonts and environments
    r"|left|right(?!arrow)|q?quad|[,;! ()\[\]])"  # its sizes, spaces and signs of a formula
    r"|np\.\w+(?=\()"  # the name in np.int64(3)
    r"|[*`$&]"
)
_ARROW = re.compile(r"\\(?:to|rightarrow)\b|→")
# Words that announce the answer, such as "final plan" or "Answer:".
_ANNOUNCEMENT = re.compile(
    r"\b(?:final|corrected|revised) (?:answer|plan|solution|sequence|path)|\banswer\s*(?:is|:)", re.IGNORECASE
)
# The start of a numbered line: "Step 3", "### Step 3", "3. " or "3) ".
_LINE_NUMBER = re.compile(r"[\s#-]{0,8}(?:step (\d{1,4})\b|(\d{1,4})[.)] )", re.IGNORECASE)
# A line that is blank, indented, bulleted or a heading, or that opens with a word such as "Step" or "State".
_NOTE_WITHIN_A_PLAN = re.compile(r"[\s\W]|$|(?i:step|stack|state|after)\b")
_MAX_CHARACTERS = 100_000
_MAX_ANNOUNCEMENTS = 5


def without_markup(text: str) -> str:
    """Returns the text without LaTeX, Markdown and numpy's wrappers. Of a very long one, only the end is kept."""
    text = text[-_MAX_CHARACTERS:]
    text = text.replace("\\\\", "\n").replace("\\n'", "'")
    text = _MARKUP.sub("", text)
    text = _ARROW.sub("->", text)
    return text.replace("−", "-").replace("\\_", "_").replace("\\ ", " ")


def last_plan(text: str, step: re.Pattern[str]) -> str:
    """Returns the lines of the last plan in a text, given what one of its steps looks like. Empty if there is none.

    A plan is a run of lines with steps. Blank lines, headings and indented or bulleted notes do not break a run; a
    paragraph does. A lone step after a longer run is taken as a remark on it, unless it is announced as the answer.
    """
    text = _after_last_announcement(without_markup(text), step)
    runs = ["\n".join(lines) for lines in _runs_of_lines(text, step)]
    plans = [run for run in runs if step.search(run)]
    for plan in reversed(plans):
        if len(step.findall(plan)) > 1:
            return plan
    return plans[-1] if plans else ""


def _after_last_announcement(text: str, step: re.Pattern[str]) -> str:
    """Returns what follows the last announcement of the answer that has a step after it; else the whole text."""
    announcements = list(_ANNOUNCEMENT.finditer(text))
    for announcement in reversed(announcements[-_MAX_ANNOUNCEMENTS:]):
        if step.search(text, announcement.end()):
            return text[announcement.end() :]
    return text


def _runs_of_lines(text: str, step: re.Pattern[str]) -> list[list[str]]:
    """Splits the lines at each paragraph of prose, and wherever their numbers start again."""
    runs: list[list[str]] = [[]]
    for line in text.split("\n"):
        if _starts_again(line, runs[-1]):
            runs.append([line])
        elif step.search(line) or _NOTE_WITHIN_A_PLAN.match(line):
            runs[-1].append(line)
        else:
            runs.append([])
    return runs


def _starts_again(line: str, run: list[str]) -> bool:
    """Returns whether the line is numbered 1, after a run that got further."""
    return _line_number(line) == 1 and any(_line_number(earlier) > 1 for earlier in run)


def _line_number(line: str) -> int:
    """Returns the number that a line opens with, or 0 if it has none."""
    match = _LINE_NUMBER.match(line)
    return int(match[1] or match[2]) if match else 0
