"""Reads the pictures that go with a question."""

import base64
import io
from pathlib import Path
from typing import Any

import PIL.Image

from ..errors import InputError

MAX_IMAGE_MB = 20
_MAX_IMAGE_BYTES = MAX_IMAGE_MB * 2**20


def images_in(cell: Any, folder: Path, place: str) -> tuple[str, ...]:
    """Returns the pictures of a cell as data URIs.

    A cell holds a file's name, the file itself as `datasets` stores it, or a list of either.
    """
    if isinstance(cell, list):
        return tuple(image for item in cell for image in images_in(item, folder, place))
    if isinstance(cell, dict):
        cell = cell.get("bytes") or cell.get("path")
    if isinstance(cell, bytes):
        return (read_image(cell, place),)
    name = str(cell or "").strip()
    if not name:
        return ()
    return (read_image(folder / name, place),)


def read_image(image: Path | bytes, named_in: str) -> str:
    """Returns the picture as a data URI. `named_in` says where it was asked for, for messages."""
    try:
        content = _content(image)
        with PIL.Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            # MPO is the JPEG of cameras that store several frames.
            kind = "jpeg" if opened.format == "MPO" else str(opened.format).lower()
    except (OSError, PIL.Image.DecompressionBombError) as error:
        which = "holds an image" if isinstance(image, bytes) else f"names the image {str(image)[:300]}"
        raise InputError(
            f"{named_in} {which}, which must be a PNG, JPEG, GIF or WebP of at most {MAX_IMAGE_MB} MB."
        ) from error
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _content(image: Path | bytes) -> bytes:
    """Returns the picture's bytes. They are empty, and so no picture, if there are too many."""
    if isinstance(image, bytes):
        return image if len(image) <= _MAX_IMAGE_BYTES else b""
    if image.stat().st_size <= _MAX_IMAGE_BYTES and image.is_file():
        return image.read_bytes()
    return b""
