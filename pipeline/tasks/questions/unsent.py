"""Saying when the model may be shown less than the whole question."""

import re
import statistics
from collections.abc import Iterable, Iterator, Sequence

from ..tables.rows import Row, bare_name, structured
from .roles import ANSWER, CONTEXT, OPTIONS, QUESTION, SOLUTION

_PARTS = """premise premises hypothesis facts rules tables text hint constraints scenario statement claim
    choice option evidence picture figure img image images unit units data code description""".split()
_OF_A_QUESTION = set(map(bare_name, [*QUESTION, *CONTEXT, *OPTIONS, *_PARTS]))
_OF_AN_ANSWER = "|".join(map(bare_name, [*SOLUTION, *(name for names in ANSWER for name in names if len(name) > 3)]))
_ASIDE = re.compile(f"{_OF_AN_ANSWER}|response|feedback|comment|note|source|url|link|licen[cs]e|meta|info|author|tags")
# After the gold, these columns say why it is right, and would give it away.
_SUPPORT = re.compile("facts|evidence|decomposition|derivation|steps|support|proof|justification|hint")
_SAMPLED_ROWS, _LONG = 100, 80


def unsent_columns(
    columns: Iterable[str], shown: Sequence[tuple[Row, str]], after_the_gold: Sequence[str]
) -> Iterator[str]:
    """Of `columns`, those that look like a part of the question, yet are not in the text that each row was given."""
    sample = shown[:: max(1, len(shown) // _SAMPLED_ROWS)]
    for column in columns:
        name = bare_name(column.rpartition(".")[2])
        if column in after_the_gold and _SUPPORT.search(name) and not _is_spoken_of(name, sample):
            continue
        values = [(row.value(column), row.text(column), text) for row, text in sample if row.value(column)]
        missing = [(value, cell) for value, cell, text in values if not _is_within(structured(value), text)]
        if not missing or 2 * len(missing) < len(values):
            continue
        is_named_so = name.rstrip("0123456789") in _OF_A_QUESTION or name in ("a", "b") or "option" in name
        if is_named_so or (not _ASIDE.search(name) and _is_substantial(missing, name, sample)):
            yield column


def _is_within(value: object, text: str) -> bool:
    if isinstance(value, dict | list):
        held = [value["content"]] if isinstance(value, dict) and "content" in value else value
        return all(_is_within(item, text) for item in (held.values() if isinstance(held, dict) else held))
    return not isinstance(value, bytes) and (not isinstance(value, str) or value.strip() in text)


def _is_substantial(missing: Sequence[tuple[object, str]], name: str, sample: Sequence[tuple[Row, str]]) -> bool:
    """A tag is short, and its values recur."""
    if len({cell for _, cell in missing}) * 2 <= len(missing):
        return False
    lists = [value for cell, _ in missing if isinstance(value := structured(cell), list) and value[1:]]
    is_long = statistics.fmean(len(cell) for _, cell in missing) >= _LONG
    return 2 * len(lists) > len(missing) or is_long or _is_spoken_of(name, sample)


def _is_spoken_of(name: str, sample: Sequence[tuple[Row, str]]) -> bool:
    return all(re.search(rf"\b(?:the|these) {re.escape(name)}\b", text, re.IGNORECASE) for _, text in sample)
