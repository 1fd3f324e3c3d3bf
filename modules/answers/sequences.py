"""Splitting an answer of several items: a row or a grid of numbers, or a list."""

import re

from .markup import as_plain_words, in_plain_characters, unwrap

_ROW = re.compile(r"-?\d+(?:\.\d+)?(?: -?\d+(?:\.\d+)?)*")
_ROW_END = re.compile(r"\n|\\\\(?:\[\w{1,6}\])?|;|\][\s,]*\[")
_ARRAY = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?|\\left|\\right")
_PIECE = re.compile(r"[(\[{]|[)\]}]|(?:[,;] ?)?(?:\band\b| & )|[,;<>→]|->")


def labelled_out_of_order(items: list[str], question: str) -> bool:
    """As "2 blue and 9 red" is, when the question names red first."""
    labels = [re.search(r"(?<= )[a-z]{2,}|^[a-z](?= ?=)", item) for item in items]
    named = [label and re.search(rf"\b{label[0]}\b", question) for label in labels]
    places = [found.start() for found in named if found]
    return places != sorted(places)


def is_row_or_grid(answer: str) -> bool:
    """Numbers with only space between them, which LaTeX would join, add or multiply."""
    words = as_plain_words(answer.replace("\\\\", " ")).strip("[]() ")
    return " " in words and bool(_ROW.fullmatch(words))


def read_grid(answer: str) -> list[list[str]] | None:
    """The numbers of each row, however they are set apart; None if the answer holds anything else."""
    lines = _ROW_END.split(_ARRAY.sub("", unwrap(in_plain_characters(answer))))
    rows = [row for line in lines if (row := re.sub(r"[][(),&|'\"]", " ", as_plain_words(line)).split())]
    if not rows or not all(_ROW.fullmatch(" ".join(row)) for row in rows):
        return None
    return [[row[0] for row in rows]] if all(len(row) == 1 for row in rows) else rows


def read_items(answer: str) -> tuple[str, list[str]]:
    """The brackets round a list, if any, and its items."""
    words = as_plain_words(re.sub(r",\\!\s*|\\left|\\right|\\(?=[{}])", "", answer))
    brackets = words[:1] + words[-1:]
    if brackets in ("[]", "()", "{}"):
        items = _split(words[1:-1])
        if len(items) > 1 or (brackets == "[]" and "]" not in items[0]):
            return brackets, items
    return "", words.split() if is_row_or_grid(words) else _split(words)


def _split(words: str) -> list[str]:
    """At separators outside any bracket. Where commas are followed by a space, one that is not parts thousands."""
    items, start, depth, spaced = [], 0, 0, ", " in words
    for piece in _PIECE.finditer(words):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if depth < 0:
            return [words]
        thousands = spaced and re.fullmatch(r"\d,\d{3}", words[piece.start() - 1 : piece.end() + 3])
        if depth == 0 and piece[0] not in ")]}" and not thousands:
            items.append(words[start : piece.start()].strip())
            start = piece.end()
    return [*items, words[start:].strip()]
