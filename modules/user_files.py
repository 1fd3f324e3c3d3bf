"""Reading a file that the user names. A ValueError says what is wrong with it."""

import glob
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import pydantic
import yaml

Saved = TypeVar("Saved", bound=pydantic.BaseModel)

_MAX_JSON_MB = 100
_MAX_YAML_MB = 1
_MOST_SUGGESTED = 5


def read_text(path: str | Path, max_mb: int) -> str:
    """Reads a UTF-8 file of at most `max_mb` megabytes, with or without a byte order mark."""
    file = Path(str(path)).expanduser()
    try:
        if not file.is_file():
            raise ValueError(f"there is no file {path}")
        if file.stat().st_size > max_mb << 20:
            raise ValueError(f"{path} is larger than {max_mb} MB")
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it again as UTF-8") from error
    except OSError as error:
        raise ValueError(f"cannot read {path} ({error.strerror})") from error


def is_yaml(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".yaml", ".yml")


def _others_like(path: Path) -> list[str]:
    """Returns the saved files that a wrong path may stand for: outputs/cascades/KEY/cascade.json, or a folder."""
    with suppress(OSError):
        if not path.is_file():
            found = path.glob("*.json") if path.is_dir() else path.parent.parent.glob(f"*/{glob.escape(path.name)}")
            return sorted(map(str, found))[:_MOST_SUGGESTED]
    return []


def read_saved(kind: type[Saved], path: str, command: str) -> Saved:
    """Reads a JSON or YAML file that `thinkrun COMMAND` wrote, and that the user may have edited since."""
    remedy = f"`thinkrun {command}` makes such a file"
    try:
        if is_yaml(path):
            return kind.model_validate(yaml.safe_load(read_text(path, _MAX_YAML_MB)))
        return kind.model_validate_json(read_text(path, _MAX_JSON_MB))
    except yaml.YAMLError as error:
        position = getattr(error, "problem_mark", None)
        line = f", line {position.line + 1}" if position else ""
        raise ValueError(f"{path}{line} is not valid YAML; indent each text with spaces, below a key and |") from error
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format",) and isinstance(fault["input"], int):
            raise ValueError(f"{path} is in a format that this thinkrun does not know; upgrade to read it") from error
        key = ".".join(map(str, fault["loc"]))
        message = fault["msg"].removeprefix("Value error, ")
        cause = ": ".join(part for part in (key, message) if part)
        raise ValueError(f"{path} cannot be used ({cause}); {remedy}") from error
    except ValueError as error:
        if others := _others_like(Path(path).expanduser()):
            remedy = f"did you mean {' or '.join(others)}?"
        raise ValueError(f"{error}; {remedy}") from error
