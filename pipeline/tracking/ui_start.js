// Sets up MLflow's list of runs. ui_app.py calls this function in the front page.
// MLflow keeps its layout in the browser. Whatever the user has chosen there stays.
({ experiments, latest, sweeps }) => {
  const figures = ["score", "cost", "n"].map((name) => `metrics.\`${name}\``);
  const name = "attributes.`Run Name`";
  const layout = {
    selectedColumns: figures,
    columnOrder: [name, ...figures, "runDateAndNestInfo", "duration"],
    columnWidths: { [name]: Math.min(460, innerWidth / 2), ...Object.fromEntries(figures.map((key) => [key, 110])) },
  };
  for (const id of experiments) {
    const key = `MLflowLocalStorage-1.1-ExperimentPage-${JSON.stringify([id])}-ReactComponentState`;
    const saved = JSON.parse(localStorage.getItem(key) ?? "{}");
    const hasFigures = saved.selectedColumns?.some((column) => column.startsWith("metrics."));
    const runsExpanded = { ...Object.fromEntries(sweeps.map((run) => [run, true])), ...saved.runsExpanded };
    localStorage.setItem(key, JSON.stringify({ ...saved, ...(hasFigures ? {} : layout), runsExpanded }));
  }
  // MLflow's default menu lacks the list of runs, and its assistant would open over a third of the window.
  localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
  localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
  if (latest && !location.hash) history.replaceState(null, "", `#/experiments/${latest}/runs`);
}
