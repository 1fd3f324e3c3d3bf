"""The settings that say how a table is read. conf/dataset/file.yaml says what each means."""

import re
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, StrictBool, field_validator

from ...records.base import Checked

Column = str | Literal[False] | None  # None is the usual name, and False is no column
OneOrMoreColumns = Column | list[str]


class Columns(Checked):
    """The user's column for each role: the keys under `dataset.columns`."""

    question: Column = None
    answer: Column = None
    id: Column = None
    image: Column = None
    files: OneOrMoreColumns = None
    context: OneOrMoreColumns = None
    options: OneOrMoreColumns = None
    wrong: OneOrMoreColumns = None
    alternatives: Column = None
    answer_format: Column = None
    unit: Column = None
    split: Column = None
    solution: Column = None
    program: Column = None


class Reading(Checked):
    """The keys under `dataset` that say how a table is read. The two below are for benchmarks only.

    Attributes:
        corrections: Texts to replace in a published file that is not well formed.
        is_copy: Whether the file stands for the published one, and so may lack its ids and tags.
    """

    columns: Columns = Columns()
    files: str | list[str] | None = None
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
    def _null_names_no_columns(cls, columns: Any) -> Any:
        return columns or {}

    @field_validator("extract")
    @classmethod
    def _check_extract(cls, extract: str | None) -> str | None:
        if extract is None or extract in ("whole", "hashes", "box"):
            return extract
        with suppress(re.error):
            if re.compile(extract).groups == 1:
                return extract
        raise ValueError("it takes whole, hashes, box, or a regular expression with one group")

    @property
    def has_gold(self) -> bool:
        """Whether the rows have gold answers."""
        return self.columns.answer is not False

    @property
    def files_for_all(self) -> list[str]:
        """The files or folders that every question has."""
        if isinstance(self.files, str):
            return [self.files]
        return self.files or []

    @property
    def shuffle_seed(self) -> int | None:
        """The seed that shuffles the options, or None if they stay in order."""
        if self.shuffle is True:
            return 0
        if self.shuffle is False:
            return None
        return self.shuffle
