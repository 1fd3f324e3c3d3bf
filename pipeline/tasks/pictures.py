"""Loads benchmarks of images, from a local folder in the layout in which they are published."""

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

_MAX_LEAF_SIDE = 1024  # pixels


@validate_call
def clevr(path: Path, size: PositiveInt, data_seed: int) -> list[Instance]:
    """Returns a seeded sample of CLEVR's validation questions, since those of the test set have no answers."""
    folder = path.expanduser()
    file = _first_file(folder / "questions/CLEVR_val_questions.json", folder / "questions.json")
    rows = read_rows(file, ["question", "answer", "image_filename"], max_mb=1000)
    shuffled = sorted(range(len(rows)), key=lambda index: chance("clevr", data_seed, index))
    instances = []
    for index in shuffled[:size]:
        row = rows[index]
        name = row.required_text("image_filename")
        image = read_image(_first_file(folder / "images/val" / name, folder / name), row.place)
        problem = Problem(row.required_text("question"), "one word, or a number in digits", (image,))
        instances.append(Instance(str(index), problem, row.required_text("answer"), group=name))
    return instances


def _first_file(*candidates: Path) -> Path:
    for path in candidates:
        if path.is_file():
            return path
    raise InputError(f"There is no file {candidates[0]}. dataset.path is the unpacked CLEVR_v1.0 folder.")


@validate_call
def leaf(path: Path, size: PositiveInt, data_seed: int) -> list[Instance]:
    """Returns a seeded sample of photographs, kept in a folder for each plant, under `healthy` and `diseased`."""
    folder = path.expanduser()
    photos = [file for file in folder.rglob("*") if _is_leaf_photo(file)]
    if not photos:
        raise InputError(f"{folder} has no photographs in folders such as Mango (P0)/healthy. Check dataset.path.")
    # A name is such as "Mango (P0)/healthy/0001.JPG".
    photo_by_name = {"/".join(file.parts[-3:]): file for file in photos}
    shuffled = sorted(photo_by_name, key=lambda name: chance("leaf", data_seed, name))
    instances = []
    for name in sorted(shuffled[:size]):
        plant_folder, state_folder, _ = name.split("/")
        plant = re.sub(r" *\(P\d+\)", "", plant_folder)
        state = state_folder.lower()
        image = _shrunk(photo_by_name[name])
        problem = Problem("Is the leaf in this photograph healthy or diseased?", "healthy or diseased", (image,))
        instances.append(Instance(name, problem, state, {"plant": plant, "state": state}))
    return instances


def _is_leaf_photo(file: Path) -> bool:
    is_photo = file.suffix.lower() in (".jpg", ".jpeg", ".png") and not file.name.startswith(".")
    return is_photo and file.parent.name.lower() in ("healthy", "diseased")


def _shrunk(path: Path) -> str:
    """Returns a smaller copy as a data URI. The originals have 24 million pixels, which providers scale down anyway."""
    content = io.BytesIO()
    try:
        with PIL.Image.open(path) as image:
            image.thumbnail((_MAX_LEAF_SIDE, _MAX_LEAF_SIDE))
            image.convert("RGB").save(content, "JPEG", quality=90)
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the photograph {path}. Replace or remove it.") from error
    return read_image(content.getvalue(), str(path))
