"""Reading a column as pandas prints it, whose last line only names its type."""

import re

# "dtype: int64" or "Name: units, dtype: int64". A Series that also gives its length is printed only in part.
_SERIES_END = re.compile(r"(?:Freq: \S+, )?(?:Name: [^,]*, )?dtype: \S+")
_ROW = re.compile(r"(?P<label>\S.*?) {3,}(?P<value>\S.*)")
# "<ArrowStringArray>", the items in brackets, and then "Length: 3, dtype: str".
_ARRAY = re.compile(r"<\w+Array>\n(\[[^\0]*\])\nLength: \d+, dtype: \S+")
_SEARCHED_CHARACTERS = 10_000


def closing_column(output: str) -> str | None:
    """Returns the values of the column on which the output ends, if any. Labels that are no numbers are kept."""
    ending = output[-_SEARCHED_CHARACTERS:]
    if array := _ARRAY.fullmatch(ending, max(0, ending.rfind("\n<") + 1)):
        return " ".join(array[1].split())
    *lines, last_line = ending.split("\n")
    if not _SERIES_END.fullmatch(last_line):
        return None
    rows: list[re.Match[str]] = []
    # pandas pads all rows to one width, which tells them from what was printed before.
    for line in reversed(lines):
        row = _ROW.fullmatch(line)
        if not row or len(line) != len(lines[-1]):
            break
        rows.insert(0, row)
    if all(row["label"].isdigit() for row in rows):
        return ", ".join(row["value"] for row in rows) or None
    return ", ".join(f"{row['label']}: {row['value']}" for row in rows)
