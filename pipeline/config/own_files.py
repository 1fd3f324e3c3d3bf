"""The user's files that a configuration loads, for the fingerprint."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from thinkrun.modules.programs.syntax import parse

from ..errors import InputError
from ..storage import digest

_MAX_FILES = 20_000
_MAX_HASHED_BYTES = 1 << 20


def file_digests(config: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Of what each `path` names, and of each `_target_` that is the user's own, with the files that it imports."""
    for key, value in (
        config.items() if isinstance(config, dict) else enumerate(config if isinstance(config, list) else ())
    ):
        if key == "path" and is_file(value):
            yield f"{prefix}file", _content(Path(value).expanduser())
        elif key == "path" and isinstance(value, str) and value and Path(value).expanduser().is_dir():
            yield f"{prefix}folder", _folder(Path(value).expanduser())
        elif key == "_target_" and not value.startswith("thinkrun."):
            name = value.partition(":")[0]
            while name and name not in sys.modules:
                name = name.rpartition(".")[0]
            if source := getattr(sys.modules.get(name), "__file__", None):
                yield f"{prefix}source", _content(Path(source))
                if helpers := _imported_by(Path(source), name):
                    yield f"{prefix}helpers", digest(sorted(map(_content, helpers)))[:16]
        else:
            yield from file_digests(value, f"{prefix}{key}.")


def is_file(value: Any) -> bool:
    return isinstance(value, str) and Path(value).expanduser().is_file()


def _content(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def _folder(folder: Path) -> str:
    """Large files count by size and time, as a model's weights do."""
    found: dict[str, object] = {}
    for count, path in enumerate(folder.rglob("*")):
        if count == _MAX_FILES:
            raise InputError(f"{folder} holds over {_MAX_FILES:,} files. Give that key a name other than path.")
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts):
            status = path.stat()
            large = status.st_size > _MAX_HASHED_BYTES
            found[str(name)] = (status.st_size, status.st_mtime_ns) if large else _content(path)
    return digest(found)[:16]


def _imported_by(source: Path, module: str) -> set[Path]:
    """Read from the source, so that an import inside a function counts too. Installed libraries do not."""
    installed = (*sysconfig.get_paths().values(), *site.getsitepackages(), site.getusersitepackages())
    own_root = source.parents[module.count(".") + (source.stem == "__init__")]
    roots = [
        root
        for root in map(Path, dict.fromkeys([str(own_root), *sys.path]))
        if not any(map(root.absolute().is_relative_to, installed))
    ]
    found, pending = {source.resolve()}, [source]
    while pending:
        for path in _imports(pending.pop(), roots):
            if path.resolve() not in found:
                found.add(path.resolve())
                pending.append(path)
    return found - {source.resolve()}


def _imports(source: Path, roots: list[Path]) -> Iterator[Path]:
    tree = parse(source.read_text(encoding="utf-8-sig", errors="replace"))
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_of(alias.name, roots)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                within = source.parents[node.level - 1 : node.level] if node.level else roots
                yield from _files_of(f"{node.module or ''}.{alias.name}".lstrip("."), within)


def _files_of(name: str, roots: Iterable[Path]) -> Iterator[Path]:
    """The module, and the packages that it is in."""
    parts = [] if name.partition(".")[0] == "thinkrun" else name.split(".")
    for root in roots:
        for place in (root.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)):
            yield from filter(Path.is_file, (place.with_name(f"{place.name}.py"), place / "__init__.py"))
