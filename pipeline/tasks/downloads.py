"""Fetches a benchmark's files once from a pinned commit, checks them, and keeps them in the user's cache folder."""

import hashlib
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from ..errors import InputError
from ..notices import note, warn
from .folder import path_within

_GITHUB = "https://raw.githubusercontent.com"
_DOWNLOADS_AT_ONCE = 8


@cache
def _checksums() -> dict[str, str]:
    return dict(json.loads(Path(__file__).with_name("checksums.json").read_bytes()))


def listed_paths(folder: str) -> list[str]:
    """Returns the upstream paths under this folder that checksums.json lists."""
    return sorted(path for path in _checksums() if path.startswith(folder))


def download_folder() -> Path:
    """Returns the folder in which downloads are kept."""
    import pooch

    return Path(os.environ.get("THINKRUN_DATA_DIR") or pooch.os_cache("thinkrun"))


@dataclass(frozen=True)
class Source:
    """A file in a GitHub repository at one commit, with its checksum if that is known."""

    repository: str
    commit: str
    path: str
    sha256: str | None

    @classmethod
    def listed(cls, repository: str, commit: str, path: str) -> "Source":
        """Returns the source with its checksum from checksums.json. An unlisted file is pinned by its commit alone."""
        return cls(repository, commit, path, _checksums().get(path))

    @property
    def url(self) -> str:
        mirror = os.environ.get("THINKRUN_DATA_MIRROR", _GITHUB).rstrip("/")
        return f"{mirror}/{self.repository}/{self.commit}/{quote(self.path)}"

    def locate(self, user_copy: str | None) -> Path:
        """Returns the path of the user's copy, given as the file or a folder that holds it; else of the download."""
        if user_copy is None:
            return self._download()
        given = Path(str(user_copy)).expanduser()
        if given.is_dir():
            return self._find_in(given)
        self._warn_if_different(given)
        return given

    def download_others(self, paths: Sequence[str]) -> Path:
        """Downloads these files of the same commit, and returns the folder that has them under the same paths."""
        folder = download_folder() / self.commit[:12]
        missing = [path for path in paths if not path_within(folder, path, self.url).exists()]
        if missing:
            note(f"Downloading {len(missing):,} more files of {self.repository}")
        sources = [replace(self, path=path, sha256=None) for path in missing]
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            list(pool.map(lambda source: source._fetch(folder / source.path), sources))
        return folder

    def _find_in(self, folder: Path) -> Path:
        """Returns the file's path within a folder; or if it is not there, its name directly in that folder."""
        # Longest first, since upstream files of different tasks can share a name.
        parts = PurePosixPath(self.path).parts
        candidates = [folder.joinpath(*parts[start:]) for start in range(len(parts))]
        directly_inside = candidates[-1]
        # Some JSON Lines are published as .txt, and a copy is often named for what it is.
        if self.path.endswith(".txt"):
            candidates.append(directly_inside.with_suffix(".jsonl"))
        return next((path for path in candidates if path.is_file()), directly_inside)

    def _warn_if_different(self, copy: Path) -> None:
        if not (self.sha256 and copy.is_file()):
            return
        with copy.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        if checksum != self.sha256:
            warn(
                f"{copy} is not the published file, but is reported under the benchmark's name. "
                "For other questions, use dataset=file, or set dataset.name."
            )

    def _download(self) -> Path:
        file = download_folder() / f"{(self.sha256 or self.commit)[:12]}-{PurePosixPath(self.path).name}"
        if not file.exists():
            note(f"Downloading {self.url}")
        return self._fetch(file)

    def _fetch(self, file: Path) -> Path:
        """Downloads it to this path, unless it is there already."""
        import pooch

        pooch.get_logger().setLevel("WARNING")
        known_hash = None if self.sha256 is None else f"sha256:{self.sha256}"
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            return Path(pooch.retrieve(self.url, known_hash, file.name, file.parent))
        except (OSError, ValueError) as error:
            cause = "its checksum was wrong" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"Could not download {self.url} ({cause}). "
                "Get that file some other way, and add dataset.path=FILE (or its folder)."
            ) from error
