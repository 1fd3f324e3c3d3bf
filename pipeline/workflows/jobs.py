"""Running each cell as a job of a Hydra launcher, such as joblib's or Slurm's."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from ..config.build import Builder, with_settings
from ..config.compose import CellConfig, Composer
from ..engine.cell import Cell, merged
from ..engine.events import Observer, watchers, watching
from ..engine.shared_folder import check_shared
from ..errors import Halt, InputError, SetupError
from ..models.cap import Cap
from ..notices import warn
from ..reports.results import Results, summary_of
from ..storage import process_lock_file
from ..store.stored import StoredRun
from ..text import one_line
from ..tracking.views import View
from .job_headers import remove_headers, with_headers_hidden, with_headers_restored
from .launch import Runner, outcome_of, results_of, run_here

_SUBMITITS_MINUTES = 60


def runner_for(composer: Composer, configs: Sequence[CellConfig], cells: Sequence[Cell]) -> Runner | None:
    """None unless a launcher was chosen."""
    launcher = composer.master.hydra.launcher
    if launcher._target_.endswith(".BasicLauncher"):
        return None
    if any(cell.settings.race for cell in cells):
        raise InputError("The jobs of a launcher cannot race each other. Use runner=dask, or leave out race.")
    if launcher.get("timeout_min") == _SUBMITITS_MINUTES:
        warn(f"Each job is killed after {_SUBMITITS_MINUTES} minutes. For longer, set hydra.launcher.timeout_min.")
    # joblib's jobs go through pipes, to processes that may be older than any change to the environment.
    hides_headers = "joblib" not in launcher._target_
    remove_headers(composer.master)
    by_run: dict[Path, list[CellConfig]] = {}
    for config, cell in zip(configs, cells, strict=True):
        config = with_headers_hidden(config) if hides_headers else config
        by_run.setdefault(cell.folder, []).append(with_settings(config, split=cell.settings.split))

    def run_as_jobs(runs: Sequence[Cell], cap: Cap | None, view: View | None) -> Results:
        output_dir = runs[0].settings.output_dir
        job = _Job(by_run, hides_headers, cap, view, process_lock_file(output_dir / "locks"), watchers.get())
        try:
            context = HydraContext(composer.files.loader, Callbacks(composer.master))
            jobs = Plugins.instance().instantiate_launcher(context, job, composer.master)
            ended = [one.return_value for one in jobs.launch([twins[0].overrides for twins in by_run.values()], 0)]
        except Exception as error:
            # One lost job makes a launcher drop the results of all, but the journals have them.
            ended = [Halt(f"A job failed: {one_line(error)}")] * len(runs)
        parts = [_as_stored(*pair) if isinstance(pair[1], Halt) else pair[1] for pair in zip(runs, ended, strict=True)]
        untracked = list(dict.fromkeys(problem for part in parts for problem in part.untracked))
        return replace(results_of([part.outcomes[0] for part in parts], output_dir), untracked=untracked)

    return run_as_jobs


def _as_stored(cell: Cell, halt: Halt) -> Results:
    summary = summary_of(StoredRun(cell.folder, cell.about(), as_asked=True))
    return results_of([outcome_of(cell, summary, None if summary.complete else halt)], cell.settings.output_dir)


@dataclass(frozen=True)
class _Job:
    by_run: dict[Path, list[CellConfig]]
    has_headers_hidden: bool
    cap: Cap | None
    view: View | None
    lock_file: Path
    observers: Sequence[Observer]

    def __call__(self, hydras_config: DictConfig) -> Results | Halt:
        remove_headers(hydras_config)
        folder, configs = list(self.by_run.items())[HydraConfig.get().job.num]
        try:
            if self.has_headers_hidden:
                configs = list(map(with_headers_restored, configs))
            check_shared(self.lock_file, bool(self.cap and self.cap.needs_locks))
            cells = merged(Builder().cells(configs))
            # Another folder would be outside the cap.
            if [cell.folder for cell in cells] != [folder]:
                raise InputError("The data or code changed after the launch, or differs on that machine. Launch again.")
        except InputError as error:
            return SetupError(str(error))
        with ExitStack() as stack:
            for observer in self.observers:
                stack.enter_context(watching(observer))
            return run_here(cells, self.cap, self.view)
