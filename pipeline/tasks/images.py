"""Pictures that go with a question."""

import base64
import io
from pathlib import Path
from typing import Any

import PIL.Image

from ..errors import InputError

MAX_IMAGE_MB = 20


def image_in(cell: Any, folder: Path, place: str) -> tuple[str, ...]:
    """A cell holds a file's name, the file itself as `datasets` stores it, or a list of either."""
    if isinstance(cell, list):
        return tuple(image for item in cell for image in image_in(item, folder, place))
    held = (cell.get("bytes") or cell.get("path")) if isinstance(cell, dict) else cell
    if isinstance(held, bytes):
        return (read_image(held, place),)
    return (read_image(folder / name, place),) if (name := str(held or "").strip()) else ()


def read_image(image: Path | bytes, named_in: str) -> str:
    """The picture as a data URI."""
    try:
        content = _content(image)
        with PIL.Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as opened:
            kind = "jpeg" if opened.format == "MPO" else str(opened.format).lower()
    except (OSError, PIL.Image.DecompressionBombError) as error:
        which = "holds an image" if isinstance(image, bytes) else f"names the image {str(image)[:300]}"
        raise InputError(
            f"{named_in} {which}, which must be a PNG, JPEG, GIF or WebP of at most {MAX_IMAGE_MB} MB."
        ) from error
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _content(image: Path | bytes) -> bytes:
    """Empty if there is too much of it."""
    if isinstance(image, bytes):
        return image if len(image) <= MAX_IMAGE_MB << 20 else b""
    return image.read_bytes() if image.stat().st_size <= MAX_IMAGE_MB << 20 and image.is_file() else b""
