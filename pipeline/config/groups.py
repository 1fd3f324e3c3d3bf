"""The config groups, and the choices that each has. A group is a folder, and a choice is a YAML file in it."""

from importlib import resources
from pathlib import Path

from ..errors import InputError

GROUPS = ("model", "dataset", "strategy", "budget", "protocol", "runner", "experiment")


def checked_config_dir(folder: str | Path | None) -> Path | None:
    """Returns the absolute path of the user's config folder, which must exist if one is given."""
    if not folder:
        return None
    if not Path(folder).is_dir():
        raise InputError(
            f"--config-dir {folder} is not a folder. It should hold folders such as strategy/ or dataset/."
        )
    return Path(folder).absolute()


def choices(group: str, config_dir: Path | None) -> dict[str, str]:
    """Returns the description of each choice in a group, by name. Ours come first, and hide the user's of that name."""
    folders = [Path(str(resources.files("thinkrun.conf")))]
    if config_dir:
        folders.append(config_dir)
    descriptions: dict[str, str] = {}
    for folder in folders:
        for path in sorted((folder / group).glob("*.yaml")):
            descriptions.setdefault(path.stem, _opening_comment(path))
    return descriptions


def _opening_comment(path: Path) -> str:
    """Returns the comment on a file's first line, not counting Hydra's `@package` line, or "" if it has none."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = [line for line in text.splitlines() if "@package" not in line]
    if lines and lines[0].startswith("#"):
        return lines[0].lstrip("# ")
    return ""
