"""BIG-Bench Extra Hard, and BIG-Bench Hard."""

import re
from pathlib import Path, PurePosixPath

from thinkrun.modules import Problem

from ..errors import InputError
from ..notices import note
from ..records import Instance
from .downloads import Source, listed_paths
from .tables import read_rows

_BBEH = ("google-deepmind/bbeh", "80d12ca916b7158f22293fcf3144f4d3d854d4be")
_BBH = ("suzgunmirac/BIG-Bench-Hard", "9ee07bd481feebf959a6b59d61ea57bdcf30964d")

Tasks = str | list[str]


def bbeh(path: str | None = None, tasks: Tasks = "all") -> list[Instance]:
    """`tasks` is `all`, `mini`, or one or several names."""
    sources = {
        PurePosixPath(upstream).parent.name.removeprefix("bbeh_"): Source.listed(*_BBEH, upstream)
        for upstream in listed_paths("bbeh/")
    }
    names = [name.removeprefix("bbeh_") for name in _as_list(tasks)]
    if names == ["all"]:
        names = [name for name in sources if name != "mini"]
        if path is not None:
            names = _present(names, sources, Path(str(path)).expanduser())
    if unknown := [name for name in names if name not in sources]:
        raise InputError(f"BBEH has no task {unknown[0]}. dataset.tasks takes all, or any of: {', '.join(sources)}.")
    # Upstream keeps the mini set beside the folder of tasks, not in it.
    if names == ["mini"] and path is not None and Path(str(path)).name == "benchmark_tasks":
        path = str(Path(str(path)).parent)
    # Every task's file is called task.json, so only its folder tells which it is.
    for name in names if path is not None else ():
        found = sources[name].locate(path).parent.name.removeprefix("bbeh_")
        if found in sources and found != name:
            raise InputError(f"{path} holds the task {found}, but dataset.tasks asks for {name}. Change one of them.")
    return _instances({name: sources[name] for name in names}, path)


def _present(names: list[str], sources: dict[str, Source], path: Path) -> list[str]:
    if not path.is_dir():
        raise InputError(f"There is no folder {path}. dataset.path is the folder that holds the bbeh_* task folders.")
    present = [name for name in names if sources[name].locate(str(path)).parent.name == f"bbeh_{name}"]
    if not present:
        raise InputError(f"{path} holds no task folder such as bbeh_word_sorting/task.json. Check dataset.path.")
    if len(present) < len(names):
        note(f"{path} holds {len(present)} of BBEH's {len(names)} tasks, so scores cover only those.")
    return present


def _as_list(tasks: Tasks) -> list[str]:
    return list(dict.fromkeys(map(str, tasks))) if isinstance(tasks, list) else [str(tasks)]


def _instances(sources: dict[str, Source], path: str | None) -> list[Instance]:
    files = {name: source.locate(path) for name, source in sources.items()}
    if len(set(files.values())) < len(files):
        raise InputError(f"{path} does not hold a file for each of dataset.tasks. Give the folder that holds them all.")
    return [
        # BBEH's mini set does not say which task a row is from.
        Instance(
            f"{name}/{index}", Problem(row.need("input")), row.need("target"), {} if name == "mini" else {"task": name}
        )
        for name, file in files.items()
        for index, row in enumerate(read_rows(file, ["input", "target"]))
    ]


def bbh(path: str | None = None, tasks: Tasks = "date_understanding") -> list[Instance]:
    """`tasks` names one or several files of the benchmark. A `path` to a single file is read whatever its name."""
    names = [Path(str(path)).stem] if path and Path(str(path)).expanduser().is_file() else _as_list(tasks)
    if not all(re.fullmatch(r"\w+", name) for name in names) and not path:
        raise InputError("dataset.tasks takes names of BIG-Bench Hard's files, such as [navigate,web_of_lies].")
    return _instances({name: Source.listed(*_BBH, f"bbh/{name}.json") for name in names}, path)
