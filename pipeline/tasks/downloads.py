"""Benchmark files: fetched once from a pinned commit, checked, and kept in the user's cache folder."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from ..errors import InputError
from ..notices import note, warn

_GITHUB = "https://raw.githubusercontent.com"


@cache
def _checksums() -> dict[str, str]:
    return dict(json.loads(Path(__file__).with_name("checksums.json").read_bytes()))


def listed_paths(folder: str) -> list[str]:
    return sorted(path for path in _checksums() if path.startswith(folder))


def download_folder() -> Path:
    import pooch

    return Path(os.environ.get("THINKRUN_DATA_DIR") or pooch.os_cache("thinkrun"))


@dataclass(frozen=True)
class Source:
    repository: str
    commit: str
    path: str
    sha256: str | None

    @classmethod
    def listed(cls, repository: str, commit: str, path: str) -> "Source":
        """With its checksum from checksums.json. A file that is not there is pinned by its commit alone."""
        return cls(repository, commit, path, _checksums().get(path))

    @property
    def url(self) -> str:
        mirror = os.environ.get("THINKRUN_DATA_MIRROR", _GITHUB).rstrip("/")
        return f"{mirror}/{self.repository}/{self.commit}/{self.path}"

    def locate(self, own_copy: str | None) -> Path:
        """The user's copy, given as the file or a folder that holds it; else the download."""
        if own_copy is None:
            return self._download()
        given = Path(str(own_copy)).expanduser()
        if not given.is_dir():
            self._warn_if_different(given)
            return given
        # Longest first, since upstream files of different tasks can share a name.
        parts = PurePosixPath(self.path).parts
        candidates = [given.joinpath(*parts[start:]) for start in range(len(parts))]
        # Some JSON Lines are published as .txt, and a copy is often named for what it is.
        renamed = [candidates[-1].with_suffix(".jsonl")] * self.path.endswith(".txt")
        return next((path for path in (*candidates, *renamed) if path.is_file()), candidates[-1])

    def _warn_if_different(self, copy: Path) -> None:
        if self.sha256 and copy.is_file():
            with copy.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                    warn(
                        f"{copy} is not the published file, but is reported under the benchmark's name. "
                        "For other questions, use dataset=file, or set dataset.name."
                    )

    def _download(self) -> Path:
        import pooch

        folder = download_folder()
        name = f"{(self.sha256 or self.commit)[:12]}-{PurePosixPath(self.path).name}"
        if not (folder / name).exists():
            note(f"Downloading {self.url}")
        pooch.get_logger().setLevel("WARNING")
        try:
            return Path(pooch.retrieve(self.url, self.sha256 and f"sha256:{self.sha256}", name, folder))
        except (OSError, ValueError) as error:
            cause = "its checksum was wrong" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"Could not download {self.url} ({cause}). "
                "Get that file some other way, and add dataset.path=FILE (or its folder)."
            ) from error
