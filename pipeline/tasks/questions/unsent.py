"""Finds columns that look like a part of the question, but that the model is not shown, so that the user is warned."""

import re
import statistics
from collections.abc import Sequence

from ..tables.rows import Row, bare_name, structured
from . import usual_names
from .roles import Roles
from .table import Table, last_part, parent_of
from .template import Template

Prompts = Sequence[tuple[Row, str]]  # each row, with the text that the model is given for it

_OTHER_PART_NAMES = """premise premises hypothesis facts rules tables text hint constraints scenario statement claim
    choice option evidence picture figure img image images unit units data code description""".split()
_PART_NAMES = set(map(bare_name, usual_names.QUESTION + usual_names.CONTEXT + usual_names.OPTIONS + _OTHER_PART_NAMES))
# These are searched for within names, so short ones such as "gt" are left out.
_ANSWER_NAMES = usual_names.SOLUTION + [name for name in usual_names.ANSWER if len(name) > 3]
_METADATA_NAMES = "response|feedback|comment|note|source|url|link|licen[cs]e|meta|info|author|tags"
_ANSWER_OR_METADATA = re.compile("|".join([*map(bare_name, _ANSWER_NAMES), _METADATA_NAMES]))
# After the gold, these columns say why it is right, and would give it away.
_SUPPORT = re.compile("facts|evidence|decomposition|derivation|steps|support|proof|justification|hint")
_SAMPLED_ROWS = 100
_LONG_CELL = 80  # characters


def question_candidates(table: Table, roles: Roles, spare_columns: list[str], template: Template | None) -> list[str]:
    """Returns the columns worth checking: the spare ones or the fields within them, and those a template leaves out."""
    spare_prefixes = tuple(f"{column}." for column in spare_columns)
    parents = {parent_of(column) for column in table.columns}
    columns = [column for column in table.columns if f"{column}.".startswith(spare_prefixes) and column not in parents]
    if template:
        columns = [roles.question, *roles.context, *columns]
        columns = [column for column in columns if column not in template.columns]
    return [column for column in columns if column and column != roles.solution]


def unsent_columns(candidates: list[str], prompts: Prompts, header: list[str], answer_column: str) -> list[str]:
    """Returns the candidates that look like a part of the question, yet are missing from most rows' prompts."""
    sample = prompts[:: max(1, len(prompts) // _SAMPLED_ROWS)]
    after_the_gold = header[header.index(answer_column) :] if answer_column in header else []
    unsent = []
    for column in candidates:
        name = bare_name(last_part(column))
        if column in after_the_gold and _SUPPORT.search(name) and not _is_mentioned(name, sample):
            continue
        filled = [(row, prompt) for row, prompt in sample if row.value(column)]
        unsent_rows = [row for row, prompt in filled if not _is_within(structured(row.value(column)), prompt)]
        is_mostly_unsent = len(unsent_rows) > 0 and len(unsent_rows) >= len(filled) / 2
        if is_mostly_unsent and _looks_like_a_part(column, unsent_rows, sample):
            unsent.append(column)
    return unsent


def _is_within(value: object, prompt: str) -> bool:
    """Returns whether the prompt has every text within the value. Of a chat message, only the content counts."""
    if isinstance(value, dict):
        if "content" in value:
            return _is_within(value["content"], prompt)
        return all(_is_within(item, prompt) for item in value.values())
    if isinstance(value, list):
        return all(_is_within(item, prompt) for item in value)
    if isinstance(value, str):
        return value.strip() in prompt
    return not isinstance(value, bytes)


def _looks_like_a_part(column: str, rows: list[Row], sample: Prompts) -> bool:
    """Returns whether a column's name or cells suggest a part of the question. A tag is short, and its values recur."""
    name = bare_name(last_part(column))
    if name.rstrip("0123456789") in _PART_NAMES or name in ("a", "b") or "option" in name:
        return True
    cells = [row.text(column) for row in rows]
    values_recur = len(set(cells)) <= len(cells) / 2
    if _ANSWER_OR_METADATA.search(name) or values_recur:
        return False
    values = [structured(row.value(column)) for row in rows]
    lists = [value for value in values if isinstance(value, list) and len(value) > 1]
    is_long = statistics.fmean(map(len, cells)) >= _LONG_CELL
    return len(lists) > len(cells) / 2 or is_long or _is_mentioned(name, sample)


def _is_mentioned(name: str, sample: Prompts) -> bool:
    """Returns whether every prompt speaks of the column, as in "use the facts"."""
    mention = re.compile(rf"\b(?:the|these) {re.escape(name)}\b", re.IGNORECASE)
    return all(mention.search(prompt) for _, prompt in sample)
