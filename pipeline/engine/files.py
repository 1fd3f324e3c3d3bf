"""What a result keeps of the files that came with its question."""

from collections.abc import Sequence

from thinkrun.modules.files.data_file import DataFile
from thinkrun.modules.files.showing import ONLY_A_PART, first_lines
from thinkrun.modules.steps import Call, Step

from ..records.result import StoredFile

# Enough to read an answer against. Each question stores its own, though many may share a file.
_STORED_CHARACTERS = 10_000


def stored_files(files: Sequence[DataFile]) -> list[StoredFile]:
    """Returns the start of each file, or of each of its sheets."""
    allowance = _STORED_CHARACTERS // max(1, sum(len(file.excerpts) for file in files))
    stored = []
    for file in files:
        bare = StoredFile(name=file.name, size=file.size, sha256=file.digest)
        if not file.excerpts:
            stored.append(bare)
        for excerpt in file.excerpts:
            start = first_lines(excerpt.text, allowance)
            shown = {"sheet": excerpt.sheet, "text": start, "is_table": excerpt.is_table}
            stored.append(bare.model_copy(update=shown | {"is_whole": start == excerpt.text}))
    return stored


def saw_only_a_part(steps: Sequence[Step]) -> bool:
    """Returns whether a model that reasoned in text was shown less than the whole of a file."""
    calls = [step for step in steps if isinstance(step, Call)]
    return any(ONLY_A_PART in _users_text(call) for call in calls)


def _users_text(call: Call) -> str:
    return "".join(str(message["content"]) for message in call.messages if message["role"] == "user")
