"""The records that pass between the layers, and that are stored. docs/formats.md explains the stored keys."""

from .command import Command
from .figures import Figures, FitFigures, Interval, PolicyVersion, Scored, Unsure
from .instance import CALIBRATION_SHARE, Instance
from .result import Fit, Result
from .run import NO_MODEL, SCORING_VERSION, Digests, Elimination, Origin, RunBrief, RunSpec, RunState
from .steps import StoredCall, StoredProgram, StoredStep, calls_among, ending_of, steps_to_show

__all__ = [
    "CALIBRATION_SHARE",
    "NO_MODEL",
    "SCORING_VERSION",
    "Command",
    "Digests",
    "Elimination",
    "Figures",
    "Fit",
    "FitFigures",
    "Instance",
    "Interval",
    "Origin",
    "PolicyVersion",
    "Result",
    "RunBrief",
    "RunSpec",
    "RunState",
    "Scored",
    "StoredCall",
    "StoredProgram",
    "StoredStep",
    "Unsure",
    "calls_among",
    "ending_of",
    "steps_to_show",
]
