"""Splitting an answer of several items: a row or a grid of numbers, or a list."""

import re

from .markup import as_plain_words, in_plain_characters, unwrap

# "9 -4 1.5"
_ROW = re.compile(r"-?\d+(?:\.\d+)?(?: -?\d+(?:\.\d+)?)*")
# What parts two rows: a new line, LaTeX's "\\" or "\\[2pt]", a semicolon, or "], [".
_ROW_END = re.compile(r"\n|\\\\(?:\[\w{1,6}\])?|;|\][\s,]*\[")
# The LaTeX around a grid: "\begin{array}{cc}", "\left".
_ARRAY = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?|\\left|\\right")
# LaTeX in a list that is no part of an item: a thousands separator ",\!", "\left", and the backslash of "\{".
_LIST_LATEX = re.compile(r",\\!\s*|\\left|\\right|\\(?=[{}])")
# A bracket, or a separator of items: ", and", " & ", ";", ">", "->".
_BRACKET_OR_SEPARATOR = re.compile(r"[(\[{]|[)\]}]|(?:[,;] ?)?(?:\band\b| & )|[,;<>→]|->")
# The label of an item: a word after a space, as in "2 blue", or the variable of "x = 2".
_ITEM_LABEL = re.compile(r"(?<= )[a-z]{2,}|^[a-z](?= ?=)")


def labelled_out_of_order(items: list[str], question: str) -> bool:
    """Returns whether the items' labels are in another order than in the question: "2 blue, 9 red" for red and blue."""
    positions = []
    for item in items:
        label = _ITEM_LABEL.search(item)
        if not label:
            continue
        if mention := re.search(rf"\b{label[0]}\b", question):
            positions.append(mention.start())
    return positions != sorted(positions)


def is_row_or_grid(answer: str) -> bool:
    """Returns whether the answer is numbers with only space between them, which LaTeX would join, add or multiply."""
    words = as_plain_words(answer.replace("\\\\", " ")).strip("[]() ")
    return " " in words and bool(_ROW.fullmatch(words))


def read_grid(answer: str) -> list[list[str]] | None:
    """Returns the numbers of each row, however they are set apart, or None if the answer holds anything else.

    A single column is returned as one row.
    """
    text = _ARRAY.sub("", unwrap(in_plain_characters(answer)))
    rows = []
    for line in _ROW_END.split(text):
        row = re.sub(r"[][(),&|'\"]", " ", as_plain_words(line)).split()
        if row:
            rows.append(row)
    if not rows or not all(_ROW.fullmatch(" ".join(row)) for row in rows):
        return None
    if all(len(row) == 1 for row in rows):
        return [[row[0] for row in rows]]
    return rows


def read_items(answer: str) -> tuple[str, list[str]]:
    """Returns the brackets around a list, if any, and its items: "[]" and ["2", "9"] for `[2, 9]`."""
    words = as_plain_words(_LIST_LATEX.sub("", answer))
    brackets = words[:1] + words[-1:]
    if brackets in ("[]", "()", "{}"):
        items = _split_items(words[1:-1])
        # Only square brackets make a list of one item, and only if they are one pair, unlike those of `[1] or [2]`.
        if len(items) > 1 or (brackets == "[]" and "]" not in items[0]):
            return brackets, items
    items = words.split() if is_row_or_grid(words) else _split_items(words)
    return "", items


def _split_items(words: str) -> list[str]:
    """Splits at separators outside any bracket. A text that closes a bracket which it did not open is one item."""
    # Where commas are followed by a space, as in "1,250, 980", one that is not parts thousands.
    commas_are_spaced = ", " in words
    items = []
    start = 0
    depth = 0
    for sign in _BRACKET_OR_SEPARATOR.finditer(words):
        if sign[0] in ("(", "[", "{"):
            depth += 1
        elif sign[0] in (")", "]", "}"):
            depth -= 1
            if depth < 0:
                return [words]
        elif depth == 0:
            surroundings = words[sign.start() - 1 : sign.end() + 3]
            parts_thousands = commas_are_spaced and re.fullmatch(r"\d,\d{3}", surroundings)
            if not parts_thousands:
                items.append(words[start : sign.start()].strip())
                start = sign.end()
    items.append(words[start:].strip())
    return items
