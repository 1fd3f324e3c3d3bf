"""The graders that `dataset.grader` can name."""

from ..errors import InputError
from .answers import AutoGrader, ChoiceGrader, GoldGrader, MathGrader, NumberGrader, TextGrader
from .bbeh import BBEHGrader
from .dabench import DABenchGrader
from .grade import Grader
from .theoremqa import TheoremQAGrader
from .wtq import WTQGrader

GRADERS: dict[str, type[GoldGrader]] = {
    "auto": AutoGrader,
    "math": MathGrader,
    "number": NumberGrader,
    "choice": ChoiceGrader,
    "text": TextGrader,
    "bbeh": BBEHGrader,
    "theoremqa": TheoremQAGrader,
    "wtq": WTQGrader,
    "dabench": DABenchGrader,
}


def grader_named(name: str, tolerance: float | None, margin: float | None = None) -> Grader:
    """Builds the grader of this name. Raises InputError for an unknown name, or an allowance that is no share."""
    if name not in GRADERS:
        raise InputError(f"There is no grader {name}. dataset.grader takes {', '.join(GRADERS)}.")
    for key, share in (("tolerance", tolerance), ("margin", margin)):
        if share is not None and not (isinstance(share, int | float) and 0 <= share < 1):
            raise InputError(f"dataset.{key} takes a share from 0 to 1, such as 0.001.")
    return GRADERS[name](tolerance=tolerance or 0.0, margin=margin or 0.0)
