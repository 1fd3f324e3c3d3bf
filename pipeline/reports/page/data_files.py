"""The files that came with a question, as HTML. Their cells stay text."""

import csv
import html
import io

from ...records.result import StoredFile
from ...text import printable

_DELIMITERS = ",\t;|"


def as_table(file: StoredFile) -> str | None:
    """Returns the stored start of a table as HTML, or None for a file that is shown as it is written."""
    if not file.is_table:
        return None
    header_line = file.text.partition("\n")[0]
    delimiter = max(_DELIMITERS, key=header_line.count)
    try:
        # Strictly, since a lenient reader drops the quotation marks of a cell such as "Ironic" (live).
        rows = list(csv.reader(io.StringIO(file.text), delimiter=delimiter, strict=True))
    except csv.Error:
        return None
    lines = [_row(cells, "td" if number else "th") for number, cells in enumerate(rows)]
    return f"<table>{''.join(lines)}</table>"


def _row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(printable(cell))}</{tag}>" for cell in cells) + "</tr>"
