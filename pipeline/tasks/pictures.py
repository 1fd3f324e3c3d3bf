"""Benchmarks of images, from a local folder in the layout in which they are published."""

import io
import re
from pathlib import Path

import PIL.Image
from pydantic import PositiveInt, validate_call

from thinkrun.modules import Problem

from ..errors import InputError
from ..records import Instance
from .images import read_image
from .selection import chance
from .tables import read_rows

_LEAF_PIXELS = 1024


@validate_call
def clevr(path: Path, size: PositiveInt, data_seed: int) -> list[Instance]:
    """A seeded sample of the validation questions, since those of the test set have no answers."""
    folder = path.expanduser()
    file = _first_file(folder / "questions/CLEVR_val_questions.json", folder / "questions.json")
    rows = list(enumerate(read_rows(file, ["question", "answer", "image_filename"], max_mb=1000)))
    instances = []
    for index, row in sorted(rows, key=lambda pair: chance("clevr", data_seed, pair[0]))[:size]:
        name = row.need("image_filename")
        image = read_image(_first_file(folder / "images/val" / name, folder / name), row.place)
        problem = Problem(row.need("question"), "one word, or a number in digits", (image,))
        instances.append(Instance(str(index), problem, row.need("answer"), group=name))
    return instances


def _first_file(*candidates: Path) -> Path:
    if found := next((path for path in candidates if path.is_file()), None):
        return found
    raise InputError(f"There is no file {candidates[0]}. dataset.path is the unpacked CLEVR_v1.0 folder.")


@validate_call
def leaf(path: Path, size: PositiveInt, data_seed: int) -> list[Instance]:
    """A seeded sample of photographs, kept in a folder for each plant, under `healthy` and `diseased`."""
    folder = path.expanduser()
    photos = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".jpg", ".jpeg", ".png")
        and not file.name.startswith(".")
        and file.parent.name.lower() in ("healthy", "diseased")
    ]
    if not photos:
        raise InputError(f"{folder} has no photographs in folders such as Mango (P0)/healthy. Check dataset.path.")
    named = {"/".join(file.parts[-3:]): file for file in photos}
    instances = []
    for name in sorted(sorted(named, key=lambda name: chance("leaf", data_seed, name))[:size]):
        plant, state, _ = name.split("/")
        problem = Problem(
            "Is the leaf in this photograph healthy or diseased?", "healthy or diseased", (_shrunk(named[name]),)
        )
        instances.append(
            Instance(name, problem, state.lower(), {"plant": re.sub(r" *\(P\d+\)", "", plant), "state": state.lower()})
        )
    return instances


def _shrunk(path: Path) -> str:
    """The originals have 24 million pixels, which providers would scale down anyway."""
    content = io.BytesIO()
    try:
        with PIL.Image.open(path) as image:
            image.thumbnail((_LEAF_PIXELS, _LEAF_PIXELS))
            image.convert("RGB").save(content, "JPEG", quality=90)
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the photograph {path}. Replace or remove it.") from error
    return read_image(content.getvalue(), str(path))
