"""Tells, without loading MLflow, whether the store in the output folder already shows all that a view would log.

When a view has been logged in full, its MLflow run gets a hash of it as a tag. So the answer lives in the store, and a
store that is lost, or put back from a backup, is brought up to date.
"""

from contextlib import suppress
from pathlib import Path

from ..storage import digest
from ..store.layout import CONFIG_FILE, RESULTS_FILE, VERSIONS_FOLDER
from .database import ended_run_with_tag, local_uri
from .views import AggregateView, RunView, View

CONTENT_TAG = "thinkrun.content"


def is_up_to_date(uri: str, output_dir: Path, view: View) -> bool:
    if uri != local_uri(output_dir):
        return False
    # If a file cannot be read, the helper is left to meet that fault and report it.
    with suppress(OSError):
        content = content_hash(view)
        run_id = ended_run_with_tag(output_dir, view.experiment, CONTENT_TAG, content) if content else None
        return run_id is not None and (output_dir / "artifacts" / run_id).is_dir()
    return False


def content_hash(view: View) -> str:
    """Returns a hash of all that the view logs, or "" if it is of a kind that is logged every time."""
    if isinstance(view, AggregateView) and not view.files:
        return digest(vars(view))
    if isinstance(view, RunView) and view.has_ended and not view.is_sample and not view.repeats:
        # The time of the latest command changes with every command.
        state = view.run.state.model_dump(exclude={"updated"})
        return digest([vars(view) | {"run": state}, view.run.folder, _files_of(view.run.folder)])
    return ""


def _files_of(folder: Path) -> list[object]:
    """Returns what changes whenever a file that is logged does. A journal only grows."""
    config = folder / CONFIG_FILE
    growing = [*folder.glob(RESULTS_FILE), *folder.glob(f"{VERSIONS_FOLDER}/*")]
    sizes = {path.name: path.stat().st_size for path in growing}
    return [config.read_bytes() if config.exists() else None, sizes]
