"""Parquet, and the Arrow files that `datasets` saves."""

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
from .rows import MAX_ROWS, MAX_UNPACKED_MB, Row, check_unrepeated, column_name, too_large


def arrow_rows(path: Path) -> Iterator[Row]:
    number = unpacked = 0
    try:
        schema, batches = _opened(path)
        check_unrepeated([column_name(name) for name in schema.names], str(path))
        labels = _class_labels(schema)
        for batch in batches:
            # A file's own figures count a repeated value once.
            if (unpacked := unpacked + batch.nbytes) > MAX_UNPACKED_MB << 20:
                raise too_large(path, f"{MAX_UNPACKED_MB:,} MB when unpacked")
            columns = {
                column_name(name): _cells(column, labels.get(name))
                for name, column in zip(schema.names, batch.columns, strict=True)
                if not name.startswith("__index_level_")
            }
            for cells in zip(*columns.values(), strict=True):
                number += 1
                yield Row(f"{path}, row {number}", dict(zip(columns, cells, strict=True)))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        remedy = "Get it again; in a clone, run git lfs pull"
        raise InputError(f"{path} is not a whole {path.suffix} file ({one_line(error, 100)}). {remedy}.") from error


def _opened(path: Path) -> tuple[Any, Any]:
    if path.suffix.lower() == ".arrow":
        stream = pyarrow.ipc.open_stream(pyarrow.memory_map(str(path)))
        return stream.schema, stream
    file = pyarrow.parquet.ParquetFile(path)
    if file.metadata.num_rows > MAX_ROWS:
        raise too_large(path, f"{MAX_ROWS:,} rows")
    return file.schema_arrow, file.iter_batches(batch_size=128)


def _class_labels(schema: Any) -> dict[str, list[str]]:
    """`datasets` stores a label as its number, and the names beside the schema."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {name: own["names"] for name, own in features.items() if isinstance(own, dict) and "names" in own}


def _cells(column: Any, labels: list[str] | None) -> list[Any]:
    if labels and pyarrow.types.is_integer(column.type):
        names = dict(enumerate(labels))
        return list(map(names.get, column.to_pylist()))
    # Widened directly, 0.1 would become 0.10000000149.
    if pyarrow.types.is_float32(column.type):
        column = column.cast("string").cast("float64")
    return list(map(_plain, column.to_pylist()))


def _plain(value: Any) -> Any:
    """As the same row would be read from JSON."""
    match value:
        case str() | bool() | bytes() | None:
            return value
        case dict():
            return {name: _plain(held) for name, held in value.items()}
        case [tuple(), *_]:
            return {str(name): _plain(held) for name, held in value}
        case list():
            return list(map(_plain, value))
        case float() if math.isnan(value):
            return None
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)
