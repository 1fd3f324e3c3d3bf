"""Reads Parquet files, and the Arrow files that `datasets` saves."""

import datetime
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from ...errors import InputError
from ...text import one_line
from .rows import MAX_ROWS, MAX_UNPACKED_MB, MB, Row, check_unique_columns, column_name, too_large

_PANDAS_INDEX_PREFIX = "__index_level_"


def arrow_rows(path: Path) -> Iterator[Row]:
    """Yields the rows of a Parquet or Arrow file, with the values that the same rows would have in JSON."""
    row_number = 0
    unpacked_bytes = 0
    try:
        schema, batches = _open_batches(path)
        check_unique_columns([column_name(name) for name in schema.names], str(path))
        labels = _class_labels(schema)
        for batch in batches:
            # Measured here, since a file's own figures count a repeated value once.
            unpacked_bytes += batch.nbytes
            if unpacked_bytes > MAX_UNPACKED_MB * MB:
                raise too_large(path, f"{MAX_UNPACKED_MB:,} MB when unpacked")
            columns = {
                column_name(name): _column_cells(column, labels.get(name))
                for name, column in zip(schema.names, batch.columns, strict=True)
                if not name.startswith(_PANDAS_INDEX_PREFIX)
            }
            for cells in zip(*columns.values(), strict=True):
                row_number += 1
                yield Row(f"{path}, row {row_number}", dict(zip(columns, cells, strict=True)))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        remedy = "Get it again; in a clone, run git lfs pull"
        raise InputError(f"{path} is not a whole {path.suffix} file ({one_line(error, 100)}). {remedy}.") from error


def _open_batches(path: Path) -> tuple[Any, Any]:
    """Returns the file's schema, and an iterable of its record batches."""
    if path.suffix.lower() == ".arrow":
        stream = pyarrow.ipc.open_stream(pyarrow.memory_map(str(path)))
        return stream.schema, stream
    file = pyarrow.parquet.ParquetFile(path)
    if file.metadata.num_rows > MAX_ROWS:
        raise too_large(path, f"{MAX_ROWS:,} rows")
    return file.schema_arrow, file.iter_batches(batch_size=128)


def _class_labels(schema: Any) -> dict[str, list[str]]:
    """Returns the names of the labels by column. `datasets` stores a label as its number, and the names as metadata."""
    metadata = schema.metadata or {}
    info = json.loads(metadata.get(b"huggingface", "{}")).get("info", {})
    return {
        column: feature["names"]
        for column, feature in info.get("features", {}).items()
        if isinstance(feature, dict) and "names" in feature
    }


def _column_cells(column: Any, labels: list[str] | None) -> list[Any]:
    if labels and pyarrow.types.is_integer(column.type):
        label_by_number = dict(enumerate(labels))
        return list(map(label_by_number.get, column.to_pylist()))
    # Widened directly, 0.1 would become 0.10000000149.
    if pyarrow.types.is_float32(column.type):
        column = column.cast("string").cast("float64")
    return list(map(_as_json_value, column.to_pylist()))


def _as_json_value(value: Any) -> Any:
    """Returns the value as it would be read from JSON, where numbers stay text."""
    match value:
        case str() | bool() | bytes() | None:
            return value
        case dict():
            return {name: _as_json_value(item) for name, item in value.items()}
        case [tuple(), *_]:  # Arrow gives a map as a list of pairs.
            return {str(name): _as_json_value(item) for name, item in value}
        case list():
            return list(map(_as_json_value, value))
        case float() if math.isnan(value):
            return None
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)
