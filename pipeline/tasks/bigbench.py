"""Loads BIG-Bench Extra Hard (BBEH) and BIG-Bench Hard (BBH)."""

import re
from pathlib import Path, PurePath

from thinkrun.modules import Problem

from ..errors import InputError
from ..notices import note
from ..records import Instance
from .downloads import Source, listed_paths
from .tables import read_rows

# Each is a repository on GitHub, and a commit.
_BBEH = ("google-deepmind/bbeh", "80d12ca916b7158f22293fcf3144f4d3d854d4be")
_BBH = ("suzgunmirac/BIG-Bench-Hard", "9ee07bd481feebf959a6b59d61ea57bdcf30964d")

Tasks = str | list[str]


def bbeh(path: str | None = None, tasks: Tasks = "all") -> list[Instance]:
    """Returns tasks of BIG-Bench Extra Hard. `tasks` is `all`, `mini`, or one or several names."""
    sources = {_task_of(PurePath(upstream)): Source.listed(*_BBEH, upstream) for upstream in listed_paths("bbeh/")}
    names = [name.removeprefix("bbeh_") for name in _as_list(tasks)]
    if names == ["all"]:
        names = [name for name in sources if name != "mini"]
        if path is not None:
            names = _tasks_in_folder(names, sources, Path(str(path)).expanduser())
    for name in names:
        if name not in sources:
            raise InputError(f"BBEH has no task {name}. dataset.tasks takes all, or any of: {', '.join(sources)}.")
    if path is not None:
        # Upstream keeps the mini set beside the folder of tasks, not in it.
        if names == ["mini"] and Path(str(path)).name == "benchmark_tasks":
            path = str(Path(str(path)).parent)
        _check_copy_holds(names, sources, path)
    return _instances({name: sources[name] for name in names}, path)


def bbh(path: str | None = None, tasks: Tasks = "date_understanding") -> list[Instance]:
    """Returns tasks of BIG-Bench Hard.

    `tasks` names one or several files of the benchmark. A `path` to a single file is read whatever its name.
    """
    is_single_file = path and Path(str(path)).expanduser().is_file()
    names = [Path(str(path)).stem] if is_single_file else _as_list(tasks)
    if not path and not all(re.fullmatch(r"\w+", name) for name in names):
        raise InputError("dataset.tasks takes names of BIG-Bench Hard's files, such as [navigate,web_of_lies].")
    return _instances({name: Source.listed(*_BBH, f"bbh/{name}.json") for name in names}, path)


def _task_of(file: PurePath) -> str:
    """Returns the task of a BBEH file. Every task's file is called task.json, so only its folder tells which it is."""
    return file.parent.name.removeprefix("bbeh_")


def _tasks_in_folder(names: list[str], sources: dict[str, Source], folder: Path) -> list[str]:
    """Returns those of BBEH's tasks that the user's folder holds, and says if some are missing."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. dataset.path is the folder that holds the bbeh_* task folders.")
    present = [name for name in names if sources[name].locate(str(folder)).parent.name == f"bbeh_{name}"]
    if not present:
        raise InputError(f"{folder} holds no task folder such as bbeh_word_sorting/task.json. Check dataset.path.")
    if len(present) < len(names):
        note(f"{folder} holds {len(present)} of BBEH's {len(names)} tasks, so scores cover only those.")
    return present


def _check_copy_holds(names: list[str], sources: dict[str, Source], path: str) -> None:
    """Refuses a copy that is plainly of another task than the one asked for."""
    for name in names:
        copied = _task_of(sources[name].locate(path))
        if copied in sources and copied != name:
            raise InputError(f"{path} holds the task {copied}, but dataset.tasks asks for {name}. Change one of them.")


def _as_list(tasks: Tasks) -> list[str]:
    """Returns the names of the tasks, each once."""
    if isinstance(tasks, list):
        return list(dict.fromkeys(map(str, tasks)))
    return [str(tasks)]


def _instances(sources: dict[str, Source], path: str | None) -> list[Instance]:
    files = {name: source.locate(path) for name, source in sources.items()}
    if len(set(files.values())) < len(files):
        raise InputError(f"{path} does not hold a file for each of dataset.tasks. Give the folder that holds them all.")
    instances = []
    for name, file in files.items():
        for index, row in enumerate(read_rows(file, ["input", "target"])):
            # BBEH's mini set does not say which task a row is from.
            tags = {} if name == "mini" else {"task": name}
            instances.append(
                Instance(f"{name}/{index}", Problem(row.required_text("input")), row.required_text("target"), tags)
            )
    return instances
