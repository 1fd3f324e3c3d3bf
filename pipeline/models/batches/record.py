"""The file of a batch, in outputs/batches. It is written before each step that a kill must not leave unknown."""

from pathlib import Path
from typing import Any, Literal

import pydantic

from ...errors import damaged
from ...records.base import Record
from ...storage import write_atomically
from ..completion import Body
from ..settings import ModelSettings

_FOLDER = "batches"


class Payer(Record):
    """A run, or one stage of it, that pays for some requests. `folder` is relative to the output folder."""

    folder: str = pydantic.Field(pattern=r"^runs/[^/]+$")
    stage: str | None
    model: ModelSettings


class StoredRequest(Record):
    """What is needed to read, cache and bill the reply to a request. The prompt is not kept.

    Attributes:
        key: Its key in the cache.
        payer: The place of its payer among the batch's.
        reserved: Its worst case, as the ledger has it. The id of that call is its id in the batch.
        messages: How many messages it has.
    """

    key: str
    payer: int
    reserved: dict[str, Any]
    max_tokens: int
    has_tools: bool
    messages: int

    @property
    def call(self) -> str:
        return str(self.reserved["call"])

    @property
    def outline(self) -> Body:
        """A request that is like it in all that decides how a reply is read."""
        body = {"max_tokens": self.max_tokens, "messages": [{}] * self.messages}
        return body | {"tools": []} if self.has_tools else body


class BatchRecord(Record):
    """One batch that is not yet over and done with.

    Attributes:
        name: Our own id for it.
        identity: A hash of what tells its model from another.
        round: How many times the command had sent batches to that model, this time included.
        upload: The id of the file of requests, if the provider takes one.
        is_sent: Whether the provider may have started it. This is stored before it is asked to.
        id: The provider's id for it.
        is_collected: Whether its replies are cached and its bill is settled, so that only files are left to delete.
    """

    format: Literal[1] = 1
    name: str = pydantic.Field(pattern=r"^\w+$")
    identity: str
    round: int
    payers: list[Payer] = pydantic.Field(min_length=1)
    requests: list[StoredRequest]
    upload: str | None = None
    is_sent: bool = False
    id: str | None = None
    result_files: list[str] = pydantic.Field(default_factory=list)
    is_collected: bool = False

    @property
    def model(self) -> ModelSettings:
        return self.payers[0].model

    @property
    def keys(self) -> list[str]:
        """The cache keys of its requests."""
        return [request.key for request in self.requests]

    @property
    def title(self) -> str:
        """What the user knows it by: the provider's id, once there is one."""
        return self.id or self.name

    @property
    def lock_name(self) -> str:
        """The file in outputs/locks that is held by the process which looks after it."""
        return f"batch-{self.name}"

    def folders(self, output_dir: Path) -> set[Path]:
        """Returns the folders of the runs that pay for it."""
        return {output_dir / payer.folder for payer in self.payers}

    def save(self, output_dir: Path) -> None:
        write_atomically(_path(output_dir, self.name), self.model_dump_json())

    def remove(self, output_dir: Path) -> None:
        _path(output_dir, self.name).unlink(missing_ok=True)


def stored_names(output_dir: Path) -> list[str]:
    """Returns the names of the batches that have a file."""
    return sorted(path.stem for path in output_dir.glob(f"{_FOLDER}/[!.]*.json"))


def stored_records(output_dir: Path) -> list[BatchRecord]:
    records = [read_record(output_dir, name) for name in stored_names(output_dir)]
    return [record for record in records if record]


def read_record(output_dir: Path, name: str) -> BatchRecord | None:
    """Returns the record of that name, or None if another process has finished with it."""
    path = _path(output_dir, name)
    try:
        return BatchRecord.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except pydantic.ValidationError as error:
        raise damaged(path, error, "Put it back as it was. Without it, its requests are paid for again") from error


def _path(output_dir: Path, name: str) -> Path:
    return output_dir / _FOLDER / f"{name}.json"
