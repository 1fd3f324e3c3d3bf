"""The tables, plots and files that a reader can take from the page."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...records.run import as_file_name
from ..formats import Table, as_delimited
from ..latex import as_latex_input
from ..plots import DrawnPanel
from .blocks import Block, block_of_bytes


class Download(NamedTuple):
    """A button that saves a block under a file's name. With no such name, it copies the block's text."""

    label: str
    block: str
    file_name: str | None


class Downloads:
    """Makes the page's buttons, and gathers the blocks behind them."""

    def __init__(self) -> None:
        self._blocks: dict[bytes, Block] = {}

    @property
    def blocks(self) -> list[Block]:
        return list(self._blocks.values())

    def of_table(self, table: Table) -> list[Download]:
        name = as_file_name(table.title).lower()
        in_full = with_labels_repeated(table)
        return [
            self._button("Copy", _encoded(as_delimited(in_full, "\t")), None),
            self._button("CSV", _encoded(as_delimited(in_full, ",")), f"{name}.csv"),
            self._button("LaTeX", _encoded(as_latex_input(table, f"tab:{name}")), f"{name}.tex"),
        ]

    def of_plot(self, panel: DrawnPanel) -> list[Download]:
        pdf = panel.png.with_suffix(".pdf")
        return [
            self._button("SVG", _encoded(panel.svg), f"{panel.png.stem}.svg"),
            self._button("PNG", panel.png.read_bytes(), panel.png.name),
            self._button("PDF", pdf.read_bytes(), pdf.name),
        ]

    def of_files(self, paths: list[Path]) -> list[Download]:
        return [self._button(path.name, path.read_bytes(), path.name) for path in paths]

    def _button(self, label: str, data: bytes, file_name: str | None) -> Download:
        # Several panels share a picture, which is packed once.
        if data not in self._blocks:
            self._blocks[data] = block_of_bytes(f"file-{len(self._blocks)}", data)
        return Download(label, self._blocks[data].name, file_name)


def with_labels_repeated(table: Table) -> Table:
    """Returns the table with its first label in every row.

    A paper leaves it out where it is that of the row above, but copying such a row would shift its cells to the left.
    """
    if (table.labels or 0) < 2:
        return table
    rows = []
    label = ""
    for first, *others in table.rows:
        label = first or label
        rows.append([label, *others])
    return replace(table, rows=rows)


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
