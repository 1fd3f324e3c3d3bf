"""Running each cell as a job of a Hydra launcher, such as joblib's or Slurm's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from ..config.build import Builder
from ..config.compose import CellConfig, Composer
from ..engine.cell import Cell
from ..engine.run import Outcome, run_cell
from ..engine.shared_folder import check_shared
from ..engine.summary import summarize
from ..engine.sweep import Sweep
from ..errors import BAD_INPUT, INCOMPLETE, Halt, InputError
from ..storage import presence
from ..store.journal import Journal
from ..tracking import Tracker


def run_as_jobs(
    composer: Composer, configs: Sequence[CellConfig], cells: Sequence[Cell], sweep: Sweep
) -> list[Outcome]:
    if cells[0].settings.round_size:
        raise InputError("round_size needs the cells to take turns, and a launcher runs them apart. Use only one.")
    witness = presence(cells[0].settings.output_dir / "locks")
    try:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(composer.loader, Callbacks(composer.master)),
            task_function=partial(_job, configs, [cell.fingerprint for cell in cells], sweep, witness),
            config=composer.master,
        )
        return [
            job.return_value for job in launcher.launch([config.overrides for config in configs], initial_job_idx=0)
        ]
    except Exception as error:
        # One lost job makes a launcher drop the results of all, but the journals have them.
        problem = f"A job failed: {' '.join(str(error).split())[:200]}"
        summaries = [summarize(cell, Journal(cell.folder), problem) for cell in cells]
        return [
            Outcome(summary) if summary["complete"] else Outcome(summary, problem, INCOMPLETE) for summary in summaries
        ]


def _job(configs: Sequence[CellConfig], fingerprints: list[str], sweep: Sweep, witness: Path, _: DictConfig) -> Outcome:
    number = HydraConfig.get().job.num
    try:
        check_shared(witness, sweep.cap is not None)
        cell = Builder().cell(configs[number])
        # Another folder would be outside the cap.
        if cell.fingerprint != fingerprints[number]:
            raise InputError("The data or code changed after the launch, or differs on that machine. Launch again.")
    except Halt as halt:
        return Outcome(None, halt.reason, halt.exit_status)
    except InputError as error:
        return Outcome(None, str(error), BAD_INPUT)
    tracker = Tracker(cell.settings.output_dir)
    outcome = run_cell(cell, sweep.cap, tracker, sweep.view)
    if (problem := tracker.close()) and not outcome.problem:
        return replace(outcome, problem=problem, exit_status=INCOMPLETE)
    return outcome
