"""Fitting a cascade to stored runs, and saving it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config.cascade_keys import step_keys
from ..config.files import ConfigFiles
from ..errors import InputError
from ..figures.same_data import on_common_data
from ..records.cascade import CascadeFile, step_name
from ..reports import cascade_text
from ..reports.cascade import Request, Study, study_of
from ..reports.cascade_plot import write_frontier
from ..reports.formats import Table, as_csv, check_unit
from ..reports.panels import across_models, entries_of, panels_of
from ..reports.report import caveats_of_runs
from ..reports.results import Results
from ..storage import digest, write_atomically
from ..text import first_few
from ..tracking.sender import log_now
from ..tracking.views import NAME_SEPARATOR, AggregateView
from .load import Choice, load

_FILE = "cascade.json"
_MOST_NAMED = 8


@dataclass(frozen=True)
class CascadeFit:
    """What `cascade` returns. `str` gives its findings in sentences.

    Attributes:
        folder: Where its files are.
        steps: The name of each step's cell.
        figures: The content of figures.json.
        frontier: The lines of frontier.csv: the held-out cost and score of the best rule within each budget.
    """

    folder: Path
    steps: list[str]
    figures: dict[str, Any]
    frontier: list[dict[str, float]]
    findings: list[str]
    table: Table
    warnings: list[str]
    results: Results

    @property
    def path(self) -> Path:
        """The cascade's file, for `cascade.path`."""
        return self.folder / _FILE

    @property
    def helps(self) -> bool:
        """Whether it is cheaper than the best cell, and shown to be within `max_loss` of it or to reach the target."""
        return bool(self.figures["helps"])

    def __str__(self) -> str:
        return "\n".join(self.findings)


def cascade(
    *selection: Choice,
    max_loss: float | None = None,
    target: float | None = None,
    reference: str | None = None,
    cost: str | None = None,
    **filters: Any,
) -> CascadeFit:
    """Finds the cheapest rule that does as well as the best of the cells that `load` would give. No model is called.

    Args:
        max_loss: How much score you would give up. By default it is 0.02; or with a reference, 0.05 of agreement.
        target: A score to reach, in place of the best cell's. With a reference, it is the agreement to reach.
        reference: A cell to agree with, such as `"gpt-6-luna pot"`. Gold answers are then not used.
        cost: `dollars`, `tokens` or `calls`. By default it is the first of these that is known for any cell.

    Raises:
        InputError: The runs are not on one dataset, or have too few cells or questions.
    """
    check_unit(cost)
    results = load(*selection, **filters)
    request = Request(max_loss, target, reference and str(reference), cost)
    study = _study(results, request)
    file = _file_of(study)
    figures = cascade_text.figures_of(study)
    key = digest([file.model_dump(), figures, vars(request)])[:12]
    folder = results.output_dir / "cascades" / key
    _save(study, file, figures, folder)
    untracked = log_now(results.output_dir, _view(study, figures, folder))
    return CascadeFit(
        folder=folder,
        steps=[step.name for step in study.steps],
        figures=figures,
        frontier=cascade_text.frontier_records(study),
        findings=cascade_text.findings(study),
        table=cascade_text.steps_table(study),
        warnings=[*caveats_of_runs(results.stored), *_steps_to_complete(file), *_edits(file, folder / _FILE)],
        results=Results(results.stored, results.output_dir, untracked=untracked),
    )


def _study(results: Results, request: Request) -> Study:
    narrowed = across_models(panels_of(on_common_data(results.stored)))
    if not narrowed:
        raise InputError("These runs share no answered instance yet. Run their command first.")
    if len(narrowed) > 1:
        raise InputError(
            f"A cascade is for one dataset and one grader, and these runs have {len(narrowed)}: "
            f"{first_few(list(narrowed), _MOST_NAMED)}. Choose one, as in dataset=NAME or regraded=true."
        )
    [(dataset, panels)] = narrowed.items()
    return study_of(dataset, entries_of(panels), request)


def _file_of(study: Study) -> CascadeFile:
    files = ConfigFiles(None)
    return CascadeFile(
        steps=[{"cell": step.name} | step_keys(step.run, files) for step in study.steps],
        exact=study.fit.choice.rule.exact,
        margin=study.allowances.get("margin", 0),
        tolerance=study.allowances.get("tolerance", 0),
        learned_from=study.question_keys,
    )


def _steps_to_complete(file: CascadeFile) -> list[str]:
    """Returns what the user must add before the file can run."""
    numbered = list(enumerate(file.steps, start=1))
    lines = []
    if without_model := [f"stages.{step_name(number)}=MODEL" for number, keys in numbered if not keys["model"]]:
        lines.append(
            f"To run steps that were imported, name their models in the file, or with {' '.join(without_model)}. "
            "thinkrun's prompts are not those of the import, so check the result on new questions."
        )
    if without_strategy := [str(number) for number, keys in numbered if not keys["strategy"]]:
        lines.append(f"No config file has the strategy of step {', '.join(without_strategy)}. Name one in the file.")
    return lines


def _edits(file: CascadeFile, path: Path) -> list[str]:
    if path.read_bytes() == file.as_json().encode():
        return []
    return [f"{path} has been edited, and is kept. These figures are for the rule as fitted; delete it to get that."]


def _save(study: Study, file: CascadeFile, figures: dict[str, Any], folder: Path) -> None:
    # If the file is there, it is this very cascade, with any edits that the user has made.
    if not (folder / _FILE).exists():
        write_atomically(folder / _FILE, file.as_json())
    write_atomically(folder / "figures.json", json.dumps(figures, indent=2) + "\n")
    write_atomically(folder / "frontier.csv", as_csv(cascade_text.frontier_records(study)))
    write_frontier(study, folder / "frontier.png")


def _view(study: Study, figures: dict[str, Any], folder: Path) -> AggregateView:
    """Returns the cascade as a run in MLflow."""
    steps = {step_name(number): step.name for number, step in enumerate(study.steps, start=1)}
    return AggregateView(
        experiment=study.steps[0].run.state.experiment,
        name=NAME_SEPARATOR.join(["cascade", study.dataset]),
        key=f"cascade-{folder.name}",
        params={"dataset": study.dataset, **steps},
        tags={name: value for name, value in figures.items() if isinstance(value, str)},
        metrics={name: float(value) for name, value in figures.items() if isinstance(value, int | float)},
        tables={"frontier.json": cascade_text.frontier_records(study)},
        files=[folder / "figures.json", folder / "frontier.png"],
    )
