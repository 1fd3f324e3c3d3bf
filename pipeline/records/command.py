"""The command that made a run."""

import json
import shlex
from collections.abc import Collection, Sequence

from .base import Record


class Command(Record):
    """A command line that holds no secret.

    Attributes:
        words: What follows `thinkrun`, such as `["run", "strategy=pot"]`.
        folder: The working folder, at which its relative paths start.
    """

    words: list[str]
    folder: str

    def __str__(self) -> str:
        return shlex.join(["thinkrun", *self.words])

    def without(self, keys: Collection[str]) -> "Command":
        """Returns the command with these keys left out."""
        words = [word for word in self.words if word.lstrip("+").partition("=")[0] not in keys]
        return Command(words=words, folder=self.folder)

    def with_key(self, key: str, value: object) -> "Command":
        """Returns the command with `key=value`, in place of any value that it gave the key."""
        return Command(words=[*self.without([key]).words, f"{key}={value}"], folder=self.folder)

    def covering(self, count: int, ids: Sequence[str] | None) -> "Command":
        """Returns the command for the instances of `ids`, or with None for the first `count`."""
        if ids:
            return self.without(["limit"]).with_key("ids", json.dumps(ids, ensure_ascii=False))
        return self.without(["ids"]).with_key("limit", count)
