"""The keys that say how a table is read. conf/dataset/file.yaml says what each means."""

import re
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, StrictBool, field_validator

from ...records.base import Checked

Column = str | Literal[False] | None  # None is the usual name, and False is no column
Several = Column | list[str]


class Columns(Checked):
    question: Column = None
    answer: Column = None
    id: Column = None
    image: Column = None
    context: Several = None
    options: Several = None
    wrong: Several = None
    alternatives: Column = None
    answer_format: Column = None
    unit: Column = None
    split: Column = None
    solution: Column = None
    program: Column = None


class Reading(Checked):
    """Two are for benchmarks only.

    Attributes:
        corrections: Texts to replace in a published file that is not well formed.
        is_copy: Whether the file stands for the published one, and so may lack its ids and tags.
    """

    columns: Columns = Columns()
    header: list[str] | None = None
    template: str | None = None
    answer_format: str | None = None
    extract: str | None = None
    answer_is: Literal["letter", "text", "from_0", "from_1", "flags"] | None = None
    lists: Literal["whole", "any"] | None = None
    decimal: Literal["point", "comma"] | None = None
    shuffle: StrictBool | NonNegativeInt | None = None
    tags: list[str] | None = None
    first_id: NonNegativeInt | None = None
    where: dict[str, Any] = Field(default_factory=dict)
    calibration: str | None = None
    sheet: str | None = None
    subset: str | None = None
    split: str | None = None
    corrections: tuple[tuple[str, str], ...] = ()
    is_copy: bool = False

    @field_validator("columns", mode="before")
    @classmethod
    def _none_named(cls, columns: Any) -> Any:
        return columns or {}

    @field_validator("extract")
    @classmethod
    def _known_or_a_pattern(cls, extract: str | None) -> str | None:
        try:
            if extract in (None, "whole", "hashes", "box") or re.compile(str(extract)).groups == 1:
                return extract
        except re.error:
            pass
        raise ValueError("it takes whole, hashes, box, or a regular expression with one group")

    @property
    def shuffle_seed(self) -> int | None:
        return 0 if self.shuffle is True else None if self.shuffle is False else self.shuffle
