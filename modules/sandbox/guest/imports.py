"""What a program may import. It must not depend on what else happens to be installed."""

import sys
from collections.abc import Collection, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FrameType

LIBRARIES = ("numpy", "scipy", "sympy", "mpmath", "pandas", "dateutil", "six", "pytz", "tzdata")


class Finder:
    """Takes the place of Python's own, and hides every installed library that is not allowed.

    Args:
        library_folders: Where libraries are installed.
        packages: The location of each further library that the user has allowed, by its name.
    """

    def __init__(self, library_folders: Collection[str], packages: Mapping[str, str]) -> None:
        package_folders = {str(Path(location).parent) for location in packages.values()}
        standard_library = set(sys.path) - set(library_folders)
        self._hidden = {*library_folders, *package_folders} - standard_library
        self._allowed = {*LIBRARIES, *packages}
        self._locations = tuple(f"{place}/" if Path(place).is_dir() else place for place in packages.values())

    def install(self) -> None:
        sys.meta_path[sys.meta_path.index(PathFinder)] = self

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if path is None and name not in self._allowed and not self._is_asked_by_a_package():
            path = [folder for folder in sys.path if folder not in self._hidden]
        return PathFinder.find_spec(name, path)

    def __getattr__(self, name: str) -> object:
        """Libraries also ask the finder for their own versions."""
        return getattr(PathFinder, name)

    def _is_asked_by_a_package(self) -> bool:
        """A further library may import what it depends on."""
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith(self._locations):
            frame = frame.f_back
        return frame is not None
