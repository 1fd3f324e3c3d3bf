"""The files of one split of a Hugging Face dataset, in a folder or on the Hub.

`datasets` says which files those are. It does not read them, since it would turn the text `007` into a number.
"""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..notices import note
from ..storage import digest, write_atomically
from ..text import one_line
from .downloads import download_folder
from .tables.rows import MAX_FILE_MB, too_large


def folder_files(folder: Path, subset: str | None, split: str | None) -> list[Path]:
    """Of a folder that `save_to_disk` wrote, or that is laid out as a repository of the Hub."""
    if (folder / "dataset_dict.json").is_file():
        folder /= _chosen(folder, [state.parent.name for state in folder.glob("*/state.json")], split)
    if (folder / "state.json").is_file() and (saved := sorted(folder.glob("data-*.arrow"))):
        return saved
    if named := [file for file in folder.glob("*.*") if file.stem == subset]:
        return named[:1]
    with _explained(str(folder)):
        return list(map(Path, _listed(str(folder.absolute()), None, subset, split)))


def hub_files(repo: str, revision: str | None, subset: str | None, split: str | None) -> list[Path]:
    """They are downloaded once. After that, neither the network nor `datasets` is needed."""
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repo) or Path(repo).exists():
        raise InputError("dataset.repo takes a name on the Hub, such as openai/gsm8k. A folder goes in dataset.path.")
    if not re.fullmatch("[0-9a-f]{40}", str(revision)):
        raise InputError(
            f"dataset.revision must be a whole commit of {repo}, so that the data cannot change. "
            f"Add dataset.revision={_commit_of(repo, revision) or 'COMMIT, from the history of its files on the Hub'}."
        )
    listing = download_folder() / f"hub-{digest([repo, revision, subset, split])[:16]}.json"
    with suppress(OSError, ValueError):
        if all(map(Path.is_file, files := list(map(Path, json.loads(listing.read_bytes()))))):
            return files
    note(f"Downloading {repo} from the Hugging Face Hub")
    with _explained(repo):
        names = [url.partition(f"@{revision}/")[2] for url in _listed(repo, revision, subset, split)]
        from huggingface_hub import hf_hub_download

        where: dict[str, Any] = {"repo_type": "dataset", "revision": revision}
        if sum(hf_hub_download(repo, name, dry_run=True, **where).file_size for name in names) > MAX_FILE_MB << 20:
            raise too_large(repo, f"{MAX_FILE_MB} MB")
        paths = [hf_hub_download(repo, name, **where) for name in names]
    write_atomically(listing, json.dumps(paths))
    return list(map(Path, paths))


def _listed(name: str, revision: str | None, subset: str | None, split: str | None) -> list[str]:
    # Or it would report each use to a host that is not the Hub.
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    import datasets

    datasets.disable_progress_bars()
    subsets = datasets.get_dataset_config_names(name, revision=revision)
    # A copy of one subset's files has no names of subsets.
    subset = None if revision is None and subsets == ["default"] else subset
    if subset not in subsets and (subset or (subsets[1:] and "default" not in subsets)):
        raise InputError(f"{name} needs dataset.subset, with one of: {', '.join(subsets[:60])}.")
    by_split = datasets.load_dataset_builder(name, subset, revision=revision).config.data_files
    files = {str(own): list(urls) for own, urls in by_split.items()}
    return files[_chosen(name, files, split)]


def _chosen(name: object, splits: Collection[str], asked: str | None) -> str:
    split = asked or (next(iter(splits)) if len(splits) == 1 else "test")
    if split not in splits:
        key = "dataset.split and dataset.calibration take" if asked else "Add dataset.split, which takes"
        raise InputError(f"{name} has no split {split}. {key} one of: {', '.join(sorted(splits))}.")
    return split


def _commit_of(repo: str, branch: object) -> str | None:
    with suppress(InputError), _explained(repo):
        from huggingface_hub import dataset_info

        return dataset_info(repo, revision=None if branch is None else str(branch), timeout=10).sha
    return None


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(f'{name} needs an extra. Run pip install "thinkrun[hub]".') from error
    except InputError:
        raise
    except Exception as error:
        # These libraries fail with the errors of every library beneath them.
        remedy = (
            "Give dataset.path one of its files"
            if Path(name).is_dir()
            else "Check dataset.repo and dataset.revision. For a gated dataset, accept its terms on the Hub and set "
            "HF_TOKEN. Or get its file some other way, and add dataset.path=FILE"
        )
        raise InputError(f"Cannot load {name}: {one_line(error, 300).rstrip('.')}. {remedy}.") from error
