"""Running each cell as a job of a Hydra launcher, such as joblib's or Slurm's."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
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
from ..engine.sweep import Sweep
from ..errors import Halt, InputError, SetupError
from ..figures.compute import figures_of
from ..notices import warn
from ..reports.results import Outcome, Results
from ..storage import process_lock_file
from ..text import one_line
from ..tracking.sender import Sender
from ..tracking.tracker import Tracker
from ..tracking.views import View
from .job_headers import remove_headers, with_headers_hidden, with_headers_restored
from .launch import Runner, run_here
from .outcomes import outcome_of, results_of

_SUBMITITS_DEFAULT_MINUTES = 60

# Under each run's folder, the configurations of the cells that are that run.
ConfigsByRun = dict[Path, list[CellConfig]]


def runner_for(composer: Composer, configs: Sequence[CellConfig], sweep: Sweep) -> Runner | None:
    """Returns a runner that uses the chosen launcher, or None if none was chosen. `configs` are those of the cells."""
    launcher = composer.master.hydra.launcher
    if launcher._target_.endswith(".BasicLauncher"):
        return None
    if sweep.race:
        raise InputError("The jobs of a launcher cannot race each other. Use runner=dask, or leave out race.")
    if any(cell.uses_batches for cell in sweep.cells):
        raise InputError("The jobs of a launcher cannot share batches. Leave out hydra/launcher, or model.batch.")
    if launcher.get("timeout_min") == _SUBMITITS_DEFAULT_MINUTES:
        warn(f"Each job is killed after {launcher.timeout_min} minutes. For longer, set hydra.launcher.timeout_min.")
    # joblib's jobs go through pipes, to processes that may be older than any change to the environment.
    hides_headers = "joblib" not in launcher._target_
    remove_headers(composer.master)
    configs_by_run: ConfigsByRun = {}
    for config, cell in zip(configs, sweep.all_cells, strict=True):
        sent = with_headers_hidden(config) if hides_headers else config
        configs_by_run.setdefault(cell.folder, []).append(with_settings(sent, split=cell.settings.split))
    return partial(_run_as_jobs, composer, configs_by_run, hides_headers)


def _run_as_jobs(
    composer: Composer, configs_by_run: ConfigsByRun, hides_headers: bool, sweep: Sweep, view: View | None
) -> Results:
    without_cells = replace(sweep, cells=[], all_cells=[])
    lock_file = process_lock_file(sweep.output_dir / "locks")
    job = _Job(configs_by_run, hides_headers, without_cells, view, lock_file, watchers.get())
    try:
        context = HydraContext(composer.files.loader, Callbacks(composer.master))
        launcher = Plugins.instance().instantiate_launcher(context, job, composer.master)
        overrides = [configs[0].overrides for configs in configs_by_run.values()]
        endings = [ended.return_value for ended in launcher.launch(overrides, 0)]
    except Exception as error:
        # One lost job makes a launcher drop the results of all, but the journals have them.
        endings = [Halt(f"A job failed: {one_line(error)}")] * len(sweep.cells)
    outcomes = []
    untracked = []
    for cell, ending in zip(sweep.cells, endings, strict=True):
        if isinstance(ending, Halt):
            outcomes.append(_outcome_from_folder(cell, ending))
        else:
            outcomes.append(ending.outcomes[0])
            untracked += ending.untracked
    return replace(results_of(outcomes, sweep.output_dir), untracked=list(dict.fromkeys(untracked)))


def _outcome_from_folder(cell: Cell, stop_error: Halt) -> Outcome:
    run = cell.requested_run()
    figures = figures_of([run])
    return outcome_of(cell, [run], figures, None if figures.complete else stop_error)


@dataclass(frozen=True)
class _Job:
    """The function that the launcher calls in each job, perhaps on another machine. It builds its cell there.

    Attributes:
        sweep: The sweep without its cells, for its cap and its other settings.
        lock_file: A file that the launching process keeps locked.
    """

    configs_by_run: ConfigsByRun
    has_headers_hidden: bool
    sweep: Sweep
    view: View | None
    lock_file: Path
    observers: Sequence[Observer]

    def __call__(self, hydras_config: DictConfig) -> Results | Halt:
        remove_headers(hydras_config)
        try:
            cells = self._cells(HydraConfig.get().job.num)
        except InputError as error:
            return SetupError(str(error))
        with ExitStack() as stack:
            for observer in self.observers:
                stack.enter_context(watching(observer))
            sender = stack.enter_context(Sender(self.sweep.output_dir))
            results = run_here(replace(self.sweep, cells=cells, all_cells=cells), Tracker(sender, self.view))
        return replace(results, untracked=sender.problems)

    def _cells(self, job_number: int) -> list[Cell]:
        folder, configs = list(self.configs_by_run.items())[job_number]
        if self.has_headers_hidden:
            configs = [with_headers_restored(config) for config in configs]
        cap = self.sweep.cap
        check_shared(self.lock_file, bool(cap and cap.needs_locks))
        cells = merged(Builder().cells(configs))
        # Another folder would be outside the cap.
        if [cell.folder for cell in cells] != [folder]:
            raise InputError("The data or code changed after the launch, or differs on that machine. Launch again.")
        return cells
