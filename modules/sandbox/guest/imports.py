"""What a program may import. It must not depend on what else happens to be installed."""

import sys
from collections.abc import Collection, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FrameType

LIBRARIES = ("numpy", "scipy", "sympy", "mpmath", "pandas", "dateutil", "six", "pytz", "tzdata")


class Finder:
    """An import finder that takes the place of Python's own, and hides every installed library that is not allowed.

    Args:
        library_folders: Where libraries are installed.
        packages: The location of each further library that the user has allowed, by its name.
    """

    def __init__(self, library_folders: Collection[str], packages: Mapping[str, str]) -> None:
        package_folders = {str(Path(location).parent) for location in packages.values()}
        standard_library = set(sys.path) - set(library_folders)
        self._hidden_folders = {*library_folders, *package_folders} - standard_library
        self._allowed_names = {*LIBRARIES, *packages}
        # What the path of each source file of a further library starts with.
        self._package_prefixes = tuple(
            f"{location}/" if Path(location).is_dir() else location for location in packages.values()
        )

    def install(self) -> None:
        sys.meta_path[sys.meta_path.index(PathFinder)] = self

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        """Finds a module as Python does, but looks for one that is not allowed in the standard library only."""
        is_top_level = path is None
        if is_top_level and name not in self._allowed_names and not self._is_asked_by_a_package():
            path = [folder for folder in sys.path if folder not in self._hidden_folders]
        return PathFinder.find_spec(name, path)

    def __getattr__(self, name: str) -> object:
        """Leaves all else to Python's finder, which libraries also ask for their own versions."""
        return getattr(PathFinder, name)

    def _is_asked_by_a_package(self) -> bool:
        """Returns whether a further library is on the call stack. Such a library may import what it depends on."""
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith(self._package_prefixes):
            frame = frame.f_back
        return frame is not None
