"""The graders that `dataset.grader` can name."""

from ..errors import InputError
from .answers import AutoGrader, ChoiceGrader, GoldGrader, MathGrader, NumberGrader, TextGrader
from .bbeh import BBEHGrader
from .grade import Grader
from .theoremqa import TheoremQAGrader

_BY_GOLD: dict[str, type[GoldGrader]] = {
    "auto": AutoGrader,
    "math": MathGrader,
    "number": NumberGrader,
    "choice": ChoiceGrader,
    "text": TextGrader,
    "bbeh": BBEHGrader,
    "theoremqa": TheoremQAGrader,
}


def grader_named(name: str, tolerance: float | None, margin: float | None = None) -> Grader:
    if name not in _BY_GOLD:
        raise InputError(f"There is no grader {name}. dataset.grader takes {', '.join(_BY_GOLD)}.")
    for key, share in (("tolerance", tolerance), ("margin", margin)):
        if share is not None and not (isinstance(share, int | float) and 0 <= share < 1):
            raise InputError(f"dataset.{key} takes a share from 0 to 1, such as 0.001.")
    return _BY_GOLD[name](tolerance or 0.0, margin or 0.0)
