"""Finding a list of named actions in free text."""

import re
from collections.abc import Sequence

_LIST = re.compile(r"\[([^\[\]]*)\]")
_COMMENT = re.compile(r"(?:#|//).*|\([^()]*\)")
_ITEM_LINE = re.compile(r"[\s*#>-]*(?:step\s*)?(?:(\d+)[*\s]*[.):]|[-*])[\s*`'\"]*(?:(?:move|go|turn)\s+)?(.*)", re.I)


def find_actions(text: str, actions: Sequence[str]) -> list[str] | None:
    """The last bracketed list that names an action; else the last list of lines, or the last line, of actions.

    Words in a bracketed list that are no action are kept, because a world may charge a step for them.
    """
    text = re.sub(r"\\(?:text\w*|mathrm|left(?=\W)|right(?=\W))|[{}\\]", "", text)
    for content in reversed(_LIST.findall(text)):
        items = [name for item in re.split(r"[,\n]", _COMMENT.sub("", content)) if (name := _name(item))]
        if any(item in actions for item in items):
            return items
    plan = _listed_lines(text, actions) or _closing_lines(text, actions)
    return plan or ([] if re.search(r"\[\s*\]", text) else None)


def _name(item: str) -> str:
    """`"up-left"` and `UP_LEFT` are both UPLEFT."""
    return re.sub(r"[\W_]", "", re.sub(r"^\W*\d+[.):]", "", item)).upper()


def _listed_lines(text: str, actions: Sequence[str]) -> list[str]:
    plan: list[str] = []
    for line in text.split("\n"):
        if item := _ITEM_LINE.match(line):
            word = re.match(r"[A-Za-z_-]*", item[2])
            if word and (name := _name(word[0])) in actions:
                # Numbering that starts again is a new attempt.
                plan = [name] if item[1] == "1" else [*plan, name]
    return plan


def _closing_lines(text: str, actions: Sequence[str]) -> list[str]:
    plan: list[str] = []
    for line in reversed(text.split("\n")):
        words = [name for word in re.split(r"[\s,;>]+", line.rpartition(":")[2]) if (name := _name(word))]
        if words and all(word in actions for word in words):
            plan = words + plan
        elif plan:
            break
    return plan
