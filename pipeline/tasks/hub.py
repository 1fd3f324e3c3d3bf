"""Finds the files of one split of a Hugging Face dataset, in a folder or on the Hub.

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
from .tables.rows import MAX_FILE_MB, MB, too_large


def folder_files(folder: Path, subset: str | None, split: str | None) -> list[Path]:
    """Returns a split's files in a folder that `save_to_disk` wrote, or that is laid out as on the Hub."""
    if (folder / "dataset_dict.json").is_file():
        saved_splits = [state.parent.name for state in folder.glob("*/state.json")]
        folder /= _choose_split(folder, saved_splits, split)
    if (folder / "state.json").is_file():
        saved_files = sorted(folder.glob("data-*.arrow"))
        if saved_files:
            return saved_files
    for file in folder.glob("*.*"):
        if file.stem == subset:
            return [file]
    with _explaining_errors(str(folder)):
        return list(map(Path, _list_files(str(folder.absolute()), None, subset, split)))


def hub_files(repo: str, revision: str | None, subset: str | None, split: str | None) -> list[Path]:
    """Returns a split's files from the Hub. Once they are downloaded, neither the network nor `datasets` is needed."""
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repo) or Path(repo).exists():
        raise InputError("dataset.repo takes a name on the Hub, such as openai/gsm8k. A folder goes in dataset.path.")
    if not re.fullmatch("[0-9a-f]{40}", str(revision)):
        suggestion = _commit_of(repo, revision) or "COMMIT, from the history of its files on the Hub"
        raise InputError(
            f"dataset.revision must be a whole commit of {repo}, so that the data cannot change. "
            f"Add dataset.revision={suggestion}."
        )
    listing = download_folder() / f"hub-{digest([repo, revision, subset, split])[:16]}.json"
    with suppress(OSError, ValueError):
        files = list(map(Path, json.loads(listing.read_bytes())))
        if all(file.is_file() for file in files):
            return files
    paths = _download(repo, revision, subset, split)
    write_atomically(listing, json.dumps(paths))
    return list(map(Path, paths))


def _download(repo: str, revision: str | None, subset: str | None, split: str | None) -> list[str]:
    """Downloads a split's files unless they are too large, and returns their local paths."""
    note(f"Downloading {repo} from the Hugging Face Hub")
    with _explaining_errors(repo):
        names = [url.partition(f"@{revision}/")[2] for url in _list_files(repo, revision, subset, split)]
        from huggingface_hub import hf_hub_download

        options: dict[str, Any] = {"repo_type": "dataset", "revision": revision}
        total_bytes = sum(hf_hub_download(repo, name, dry_run=True, **options).file_size for name in names)
        if total_bytes > MAX_FILE_MB * MB:
            raise too_large(repo, f"{MAX_FILE_MB} MB")
        return [hf_hub_download(repo, name, **options) for name in names]


def _list_files(name: str, revision: str | None, subset: str | None, split: str | None) -> list[str]:
    """Returns the URLs or paths of a split's files, as `datasets` lists them."""
    # Without this, `datasets` would report each use to a host that is not the Hub.
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    import datasets

    datasets.disable_progress_bars()
    subsets = datasets.get_dataset_config_names(name, revision=revision)
    # A copy of one subset's files has no names of subsets.
    if revision is None and subsets == ["default"]:
        subset = None
    has_no_default = len(subsets) > 1 and "default" not in subsets
    if subset not in subsets and (subset or has_no_default):
        raise InputError(f"{name} needs dataset.subset, with one of: {', '.join(subsets[:60])}.")
    data_files = datasets.load_dataset_builder(name, subset, revision=revision).config.data_files
    urls_by_split = {str(split_name): list(urls) for split_name, urls in data_files.items()}
    return urls_by_split[_choose_split(name, urls_by_split, split)]


def _choose_split(name: object, splits: Collection[str], asked: str | None) -> str:
    """Returns the split that was asked for; or by default the only one, or else "test"."""
    default = next(iter(splits)) if len(splits) == 1 else "test"
    split = asked or default
    if split not in splits:
        key = "dataset.split and dataset.calibration take" if asked else "Add dataset.split, which takes"
        raise InputError(f"{name} has no split {split}. {key} one of: {', '.join(sorted(splits))}.")
    return split


def _commit_of(repo: str, branch: object) -> str | None:
    """Returns the latest commit of a branch, or None if the Hub cannot tell."""
    with suppress(InputError), _explaining_errors(repo):
        from huggingface_hub import dataset_info

        return dataset_info(repo, revision=None if branch is None else str(branch), timeout=10).sha
    return None


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    """Turns any failure of the Hub's libraries into an error that says what to do."""
    try:
        yield
    except ImportError as error:
        raise InputError(f'{name} needs an extra. Run pip install "thinkrun[hub]".') from error
    except InputError:
        raise
    except Exception as error:
        # These libraries fail with the errors of every library beneath them.
        if Path(name).is_dir():
            remedy = "Give dataset.path one of its files"
        else:
            remedy = (
                "Check dataset.repo and dataset.revision. For a gated dataset, accept its terms on the Hub and set "
                "HF_TOKEN. Or get its file some other way, and add dataset.path=FILE"
            )
        raise InputError(f"Cannot load {name}: {one_line(error, 300).rstrip('.')}. {remedy}.") from error
