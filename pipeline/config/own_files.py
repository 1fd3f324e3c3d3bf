"""Digests of the user's files that a configuration loads, for the fingerprint."""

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
_MAX_HASHED_BYTES = 1024 * 1024
_DIGEST_LENGTH = 16


def file_digests(config: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yields a label, such as `strategy.source`, and a digest for the user's files at any depth of the configuration.

    These are the file or folder that each `path` names, and the source of each `_target_` that is not ours, with the
    files that it imports.
    """
    items: Iterable[tuple[Any, Any]]
    if isinstance(config, dict):
        items = config.items()
    elif isinstance(config, list):
        items = enumerate(config)
    else:
        return
    for key, value in items:
        if key == "path" and is_file(value):
            yield f"{prefix}file", _file_digest(Path(value).expanduser())
        elif key == "path" and _is_folder(value):
            yield f"{prefix}folder", _folder_digest(Path(value).expanduser())
        elif key == "_target_" and not value.startswith("thinkrun."):
            yield from _source_digests(value, prefix)
        else:
            yield from file_digests(value, f"{prefix}{key}.")


def is_file(value: Any) -> bool:
    """Returns whether a setting is the path of a file that exists."""
    return isinstance(value, str) and Path(value).expanduser().is_file()


def _is_folder(value: Any) -> bool:
    # An empty path would be the current folder.
    return isinstance(value, str) and value != "" and Path(value).expanduser().is_dir()


def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:_DIGEST_LENGTH]


def _folder_digest(folder: Path) -> str:
    """Returns a digest of the files in a folder, at any depth, leaving out hidden ones and Python's caches.

    Large files count by size and time, as a model's weights do.
    """
    files: dict[str, object] = {}
    for count, path in enumerate(folder.rglob("*"), start=1):
        if count > _MAX_FILES:
            raise InputError(f"{folder} holds over {_MAX_FILES:,} files. Give that key a name other than path.")
        relative = path.relative_to(folder)
        if not path.is_file() or any(part.startswith((".", "__pycache__")) for part in relative.parts):
            continue
        status = path.stat()
        if status.st_size > _MAX_HASHED_BYTES:
            files[str(relative)] = (status.st_size, status.st_mtime_ns)
        else:
            files[str(relative)] = _file_digest(path)
    return digest(files)[:_DIGEST_LENGTH]


def _source_digests(target: str, prefix: str) -> Iterator[tuple[str, str]]:
    """Yields the digest of the file that defines a `_target_`, and one of all the user's files that it imports."""
    module_name = _loaded_module_name(target)
    source = getattr(sys.modules.get(module_name), "__file__", None)
    if not source:
        return
    yield f"{prefix}source", _file_digest(Path(source))
    if helpers := _files_imported_by(Path(source), module_name):
        yield f"{prefix}helpers", digest(sorted(map(_file_digest, helpers)))[:_DIGEST_LENGTH]


def _loaded_module_name(target: str) -> str:
    """Returns the longest start of `package.module.Class` or `module:Class` that names a loaded module, or ""."""
    name = target.partition(":")[0]
    while name and name not in sys.modules:
        name = name.rpartition(".")[0]
    return name


def _files_imported_by(source: Path, module_name: str) -> set[Path]:
    """Returns the user's files that a module imports, directly or through others. Installed libraries do not count.

    Imports are read from the source, so that an import inside a function counts too.
    """
    roots = _users_import_roots(source, module_name)
    visited = {source.resolve()}
    pending = [source]
    while pending:
        for path in _direct_imports(pending.pop(), roots):
            if path.resolve() not in visited:
                visited.add(path.resolve())
                pending.append(path)
    return visited - {source.resolve()}


def _users_import_roots(source: Path, module_name: str) -> list[Path]:
    """Returns the folder that the module was imported from and those on `sys.path`, less the installed libraries'."""
    package_depth = module_name.count(".")
    if source.stem == "__init__":
        package_depth += 1
    module_root = source.parents[package_depth]
    library_folders = (*sysconfig.get_paths().values(), *site.getsitepackages(), site.getusersitepackages())
    roots = []
    for folder in dict.fromkeys([str(module_root), *sys.path]):
        root = Path(folder)
        if not any(root.absolute().is_relative_to(library) for library in library_folders):
            roots.append(root)
    return roots


def _direct_imports(source: Path, roots: list[Path]) -> Iterator[Path]:
    """Yields the files that the import statements of a source file load. A file that does not parse has none."""
    tree = parse(source.read_text(encoding="utf-8-sig", errors="replace"))
    if not tree:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, roots)
        elif isinstance(node, ast.ImportFrom):
            # A relative import starts one folder up for each dot. The slice is empty if there is no such folder.
            folders = source.parents[node.level - 1 : node.level] if node.level else roots
            for alias in node.names:
                # The imported name may be a module itself.
                dotted_name = f"{node.module}.{alias.name}" if node.module else alias.name
                yield from _module_files(dotted_name, folders)


def _module_files(dotted_name: str, roots: Iterable[Path]) -> Iterator[Path]:
    """Yields the file of a module, and those of the packages that it is in, from each root that has them."""
    parts = dotted_name.split(".")
    if parts[0] == "thinkrun":
        return
    for root in roots:
        for depth in range(1, len(parts) + 1):
            stem = root.joinpath(*parts[:depth])
            for path in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
                if path.is_file():
                    yield path
