"""The config groups, and the choices that each has."""

from importlib import resources
from pathlib import Path

from ..errors import InputError

GROUPS = ("model", "dataset", "strategy", "budget", "protocol", "runner", "experiment")


def checked_config_dir(folder: str | Path | None) -> Path | None:
    if folder and not Path(folder).is_dir():
        raise InputError(
            f"--config-dir {folder} is not a folder. It should hold folders such as strategy/ or dataset/."
        )
    return Path(folder).absolute() if folder else None


def choices(group: str, config_dir: Path | None) -> dict[str, str]:
    """Each choice, with the comment that opens its file."""
    folders = [Path(str(resources.files("thinkrun.conf"))), *([config_dir] if config_dir else [])]
    found: dict[str, str] = {}
    for path in (path for folder in folders for path in sorted((folder / group).glob("*.yaml"))):
        lines = [
            line
            for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            if "@package" not in line
        ]
        found.setdefault(path.stem, lines[0].lstrip("# ") if lines and lines[0].startswith("#") else "")
    return found
