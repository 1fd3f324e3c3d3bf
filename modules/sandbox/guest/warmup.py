"""What a server loads before it forks, so that programs do not pay for the imports."""

import contextlib
import importlib
import pkgutil
import sys
from pathlib import Path

_COMMON = "collections datetime decimal fractions functools heapq itertools math random re statistics string typing"
# The modules that each preload set adds to the sets before it. All but the first are named for their library.
_MODULES = {
    "plain": _COMMON,
    "numpy": "numpy numpy.random numpy.linalg",
    "sympy": "sympy sympy.abc",
    "scipy": "scipy.integrate scipy.linalg scipy.optimize scipy.special scipy.stats",
    "pandas": "pandas",
}
# Under seccomp alone a program can open no file, so whatever it may import has to be loaded already.
_MODULES_WITHOUT_FILES = {
    "plain": "__future__ _strptime array base64 bisect calendar cmath copy csv dataclasses difflib enum graphlib "
    "hashlib io numbers operator pprint queue textwrap threading time unicodedata "
    "dateutil.easter dateutil.parser dateutil.relativedelta dateutil.rrule dateutil.tz",
    "numpy": "numpy.fft numpy.ma numpy.polynomial numpy.rec numpy.char",
    "sympy": "",
    "scipy": "scipy.constants scipy.fft scipy.interpolate scipy.signal scipy.sparse.csgraph scipy.spatial",
    "pandas": "pandas.io.formats.csvs pandas.io.formats.string pandas.core.methods.to_dict pandas.core.reshape.reshape",
}
_SYMPY_PARTS_LEFT_OUT = {
    "tests",
    "testing",
    "benchmarks",
    "conftest",
    "this",
    "galgebra",
    "plotting",
    "_antlr",
    "autolev",
}

PRELOAD_SETS = tuple(_MODULES)  # from the smallest to the largest


def warm_up(preload_set: str, *, can_open_files: bool) -> None:
    """Loads the libraries of a preload set, and of the sets before it."""
    included = PRELOAD_SETS[: PRELOAD_SETS.index(preload_set) + 1]
    for name in included:
        modules = _MODULES[name].split()
        if not can_open_files:
            modules += _MODULES_WITHOUT_FILES[name].split()
        for module in modules:
            importlib.import_module(module)
    if "sympy" in included:
        if not can_open_files:
            _import_all_under("sympy")
        _exercise_sympy()


def load_packages(locations: dict[str, str], *, lazily: bool) -> None:
    """Puts the user's further libraries on the path and, unless `lazily`, imports them.

    A confined program may be unable to list the folder that holds one, and so to find it.
    """
    sys.path.extend(str(Path(location).parent) for location in locations.values())
    if not lazily:
        for name in locations:
            importlib.import_module(name)


def _import_all_under(package: str) -> None:
    """Imports every module below a package that is already loaded."""
    for module in pkgutil.iter_modules(sys.modules[package].__path__):
        if module.name in _SYMPY_PARTS_LEFT_OUT:
            continue
        name = f"{package}.{module.name}"
        # Some parts need optional packages.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
            if module.ispkg:
                _import_all_under(name)


def _exercise_sympy() -> None:
    """Solves a few small problems, because most of sympy's start-up cost comes on first use and not on import."""
    import sympy

    x, y = sympy.symbols("x y")
    sympy.solve(x**2 - 3 * x + 1, x)
    sympy.solve([x + y - 2, x - y], [x, y])
    sympy.simplify(sympy.sin(x) ** 2 + sympy.cos(x) ** 2)
    str(sympy.integrate(x * sympy.exp(x), x))
