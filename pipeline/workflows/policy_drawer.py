"""Drawing the plans and the learning curve of an IPP run, as soon as that run ends."""

import threading

from ..engine.events import Observer
from ..engine.run import Run
from ..engine.solver import describe
from ..notices import warn
from ..store.layout import VERSION_SCORES_FILE

_drawing = threading.Lock()


class PolicyDrawer(Observer):
    """Draws the pictures of each run whose policy's versions have been scored since they were last drawn."""

    def finished(self, run: Run) -> None:
        scores = run.cell.folder / VERSION_SCORES_FILE
        if not (run.stored and scores.exists()):
            return
        curve = scores.with_name("learning_curve.png")
        if curve.exists() and curve.stat().st_mtime >= scores.stat().st_mtime:
            return
        from ..reports.policy_pictures import draw_versions

        try:
            with _drawing:
                draw_versions(run.cell)
        except Exception as error:
            # The run's scores are safe, so a fault in a world's drawing must not end the sweep.
            warn(f"The policy's plans were not drawn, and the same command tries again: {describe(error)}")
