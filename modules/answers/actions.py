"""Finding a list of named actions in free text."""

import re
from collections.abc import Sequence

# The LaTeX around a list, such as "\text", "\left", braces and backslashes.
_LATEX = re.compile(r"\\(?:text\w*|mathrm|left(?=\W)|right(?=\W))|[{}\\]")
# An innermost pair of square brackets: "[UP, LEFT]".
_BRACKETED_LIST = re.compile(r"\[([^\[\]]*)\]")
# A comment inside such a list: "# to the door", "// twice" or "(blocked)".
_COMMENT = re.compile(r"(?:#|//).*|\([^()]*\)")
# A numbered or bulleted line: "Step 2: move UP", "3. **LEFT**" or "- go down".
_ITEM_LINE = re.compile(
    r"[\s*#>-]*(?:step\s*)?(?:(?P<number>\d+)[*\s]*[.):]|[-*])[\s*`'\"]*(?:(?:move|go|turn)\s+)?(?P<text>.*)",
    re.IGNORECASE,
)


def find_actions(text: str, actions: Sequence[str]) -> list[str] | None:
    """Returns the plan that a text gives, or None if it gives none.

    The plan is the last bracketed list that names one of `actions`. Failing that, it is a numbered or bulleted list of
    actions, or else the last lines that hold only actions. Words in a bracketed list that are no action are kept,
    because a world may charge a step for them.
    """
    text = _LATEX.sub("", text)
    for content in reversed(_BRACKETED_LIST.findall(text)):
        names = _action_names(re.split(r"[,\n]", _COMMENT.sub("", content)))
        if any(name in actions for name in names):
            return names
    plan = _plan_in_list_lines(text, actions) or _plan_in_closing_lines(text, actions)
    if plan:
        return plan
    has_empty_list = re.search(r"\[\s*\]", text)
    return [] if has_empty_list else None


def _action_name(item: str) -> str:
    """Returns an item's letters and digits in upper case: `"up-left"`, `UP_LEFT` and `2. Up left` are all UPLEFT."""
    unnumbered = re.sub(r"^\W*\d+[.):]", "", item)
    return re.sub(r"[\W_]", "", unnumbered).upper()


def _action_names(items: list[str]) -> list[str]:
    return [name for name in map(_action_name, items) if name]


def _plan_in_list_lines(text: str, actions: Sequence[str]) -> list[str]:
    """Returns the actions that open numbered or bulleted lines."""
    plan: list[str] = []
    for line in text.split("\n"):
        item = _ITEM_LINE.match(line)
        if not item:
            continue
        first_word = re.split(r"[^A-Za-z_-]", item["text"], maxsplit=1)[0]
        name = _action_name(first_word)
        if name not in actions:
            continue
        # Numbering that starts again is a new attempt.
        if item["number"] == "1":
            plan = []
        plan.append(name)
    return plan


def _plan_in_closing_lines(text: str, actions: Sequence[str]) -> list[str]:
    """Returns the actions of the last run of lines that hold nothing else, apart from a label: `Plan: UP > LEFT`."""
    plan: list[str] = []
    for line in reversed(text.split("\n")):
        after_label = line.rpartition(":")[2]
        names = _action_names(re.split(r"[\s,;>]+", after_label))
        if names and all(name in actions for name in names):
            plan = names + plan
        elif plan:
            break
    return plan
