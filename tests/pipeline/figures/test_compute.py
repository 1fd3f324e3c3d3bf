"""A run's figures have one source, so every place that shows them agrees."""

import pytest

from tests.support.endpoint import error
from tests.support.project import PRICED
from thinkrun.pipeline import load, report


@pytest.mark.usefixtures("blank_plots")
def test_the_summary_the_frame_and_the_report_agree_on_a_run_with_an_error(project):
    project.endpoint.reply = lambda request: error(400, "Not this one.") if "Three" in request.text else "\\boxed{1}"
    rows = [("One?", "1"), ("Two?", "2"), ("Three?", "3"), ("One again?", "1")]
    project.run(*project.questions(rows), *PRICED, status=1)
    summary = project.summary()
    [frame] = load().runs.itertuples()
    [scores] = report().scores.itertuples()
    assert summary["range"] == [frame.score_min, frame.score_max] == [scores.score_min, scores.score_max] == [0.5, 0.75]
    assert summary["interval"] == pytest.approx([frame.low, frame.high]) == [scores.low, scores.high]
    assert (summary["cost"], frame.cost) == pytest.approx((0.6, 0.6))
