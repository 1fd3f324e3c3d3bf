"""The base classes of settings and of stored data."""

from pydantic import BaseModel, ConfigDict


class Checked(BaseModel):
    """Settings, in which an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Record(BaseModel):
    """Stored data, to which a later release may add keys."""

    model_config = ConfigDict(frozen=True)
