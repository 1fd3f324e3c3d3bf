"""What servers really send. Whatever they caused is no score, is not cached, and is billed under the cap."""

import json
import random

import pytest

from tests.support.endpoint import Raw, completion, error
from tests.support.project import DOLLAR, PRICED, python, read_jsonl
from tests.support.replay import ask_each, cached

RIGHT = "\\boxed{7}"
USAGE = {"prompt_tokens": 100, "completion_tokens": 10}


def with_usage(**usage):
    return Raw(body=completion(RIGHT).body | {"usage": usage})


OUTAGES = {
    "tokens a minute": Raw(413, {"error": {"message": "Request too large", "code": "rate_limit_exceeded"}}),
    "proxy": Raw(413, "<html>413 Request Entity Too Large</html>"),
    "in flight": Raw(402, {"error": {"message": "Wait", "code": "in_flight_budget_exhausted"}}),
    "nothing": completion(None, None, None),
    "nothing, stopped": completion(None, "stop", None),
    "tool": completion(None, "tool_calls"),
    **{
        str(ending): completion("First we take 3, and then 7", ending)
        for ending in ("insufficient_system_resource", "aborted", "something_new", None)
    },
}


def test_an_outage_is_an_error_until_the_server_is_put_right(project):
    command = [*ask_each(project, OUTAGES), "model.retries=0", *PRICED]
    project.run(*command, status=1)
    assert ({row["status"] for row in project.rows().values()}, cached(project)) == ({"error"}, [])
    project.endpoint.reply = RIGHT
    project.run(*command)
    assert (project.summary()["score"], project.summary()["cost"]) == (1, pytest.approx(0.2 * len(OUTAGES)))


@pytest.mark.slow
def test_a_server_with_an_ending_of_its_own_can_be_trusted(project):
    command = [*ask_each(project, {"a": completion(RIGHT, None), "b": completion(RIGHT, "eos")}), "model.retries=0"]
    assert "model.endings=[null]" in project.run(*command, status=1).err
    project.run(*command, "model.endings=[null]")
    assert project.summary()["score"] == 1


def test_refusals_and_odd_counts_are_scored_once(project):
    flagged = {"message": "Your input was flagged", "metadata": {"flagged_input": "insufficient funds"}}
    refusals = {
        "azure": Raw(400, {"error": {"message": "The prompt was filtered", "code": "content_filter"}}),
        "openai": Raw(400, {"error": {"message": "Invalid prompt", "code": "invalid_prompt"}}),
        "openrouter": Raw(403, {"error": flagged}),
        "gemini": Raw(body={"choices": [{"index": 0}]}),
        "recitation": completion("", "content_filter: RECITATION"),
    }
    counted = {
        "reasoning": with_usage(**USAGE, total_tokens=110, completion_tokens_details={"reasoning_tokens": 11}),
        "total": with_usage(prompt_tokens=100, total_tokens=110),
    }
    command = [*ask_each(project, refusals | counted), *DOLLAR, "model.retries=0"]
    for _ in range(2):
        assert "refused 5 of 7" in project.run(*command).err
        summary = project.summary()
        assert (summary["failures"], summary["score"], len(project.endpoint.requests)) == ({"refused": 5}, 2 / 7, 7)
        assert (summary["cost"], summary["paid"], summary["reasoning_tokens"]) == (3, 5, 10)


def test_half_a_count_is_unknown_and_a_cache_entry_may_gain_keys(project):
    command = [*ask_each(project, {"a": with_usage(prompt_tokens=100)}), *PRICED]
    assert "did not count tokens" in project.run(*command).err
    [entry] = cached(project)
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"from_a_later_release": 1}))
    project.run(*command, "dataset.grader=number")
    assert (len(project.endpoint.requests), project.runs()[0].name != project.runs()[1].name) == (1, True)


NO_ROOM = [
    "This model's maximum context length is 4096 tokens. However, you requested 4170 tokens (74 in the messages, 4096 "
    "in the completion). Please reduce the length of the messages or completion.",
    "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 4096 tokens "
    "and your request has 74 input tokens (4096 > 4096 - 74).",
    "input length and `max_tokens` exceed context limit: 198000 + 4096 > 200000, decrease input length or `max_tokens`",
    "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 74 `inputs` tokens and 4096 `max_new_tokens`",
    "max_tokens=4096 cannot be greater than max_model_len=2,048.",
]
TOO_LONG = [
    "This model's maximum context length is 8192 tokens. However, you requested 13096 tokens (9000 in the messages, "
    "4096 in the completion).",
    "prompt is too long: 210000 tokens > 200000 maximum",
    "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it",
    "Your input exceeds the context window of this model.",
]


@pytest.mark.parametrize("message", NO_ROOM, ids=range(len(NO_ROOM)))
@pytest.mark.slow
def test_a_prompt_that_fits_but_for_max_tokens_stops_the_run(project, message):
    project.endpoint.reply = error(400, message)
    complaints = project.run("limit=5", "workers=1", command="quote", status=2).err
    assert ("Lower that" in complaints, project.summary()["n"], len(project.endpoint.requests)) == (True, 0, 1)


@pytest.mark.tracked
@pytest.mark.slow
def test_a_context_that_was_too_short_is_tried_again_by_the_next_command(project):
    replies = {str(number): error(400, message) for number, message in enumerate(TOO_LONG)}
    replies |= {"mistral": completion("So far 7", "model_length"), "llama": completion("So 7", "length", (398, 114))}
    command = ask_each(project, replies)
    assert "On 6 of 6 instances the model's context was too short" in project.run(*command).err
    assert project.summary()["failures"] == {"prompt_too_long": 4, "truncated": 2}
    assert (len(project.endpoint.requests), cached(project)) == (6, [])
    project.endpoint.reply = error(503, "down")
    project.run(*command, "model.retries=0")
    assert project.summary()["n"] == 6
    project.endpoint.reply = RIGHT
    assert "too short" not in project.run(*command).err
    [run] = project.tracked()
    assert [trace.info.tags["score"] for trace in project.traces(run, include_spans=False)] == ["1.0"] * 6
    assert (run.data.metrics["score"], run.data.metrics["failures/prompt_too_long"]) == (1, 0)


@pytest.mark.slow
def test_a_loop_that_outgrows_the_context_keeps_its_score_and_says_so(project):
    late = "This model's maximum context length is 8192 tokens. You requested 9096 (5000 in the messages, 4096 more)."
    project.endpoint.reply = lambda request: error(400, late) if len(request.texts) > 2 else python("print(3 + 4)")
    result = project.run(*project.questions([("3 + 4?", "7")]), "strategy=codeact")
    assert (project.summary()["score"], "the others keep what they had" in result.err) == (1, True)


@pytest.mark.parametrize(
    ("reply", "calls", "paid"),
    [
        (Raw(body={"error": {"message": "Upstream failed", "code": 502}, "usage": USAGE}), 4, 4),
        (Raw(body={"error": {"message": "Upstream failed"}}), 2, 4),
        (error(504, "Gateway timeout"), 2, 4),
        (completion("Half", "aborted"), 4, 4),
    ],
    ids=["error with usage", "error", "504", "aborted"],
)
def test_a_failed_call_that_may_be_billed_counts_against_the_cap(project, reply, calls, paid):
    project.endpoint.reply = reply
    result = project.run("max_cost=5", "model.retries=0", "workers=1", *DOLLAR, command="quote", status=1)
    assert ("Reached max_cost" in result.err, len(project.endpoint.requests)) == (True, calls)
    assert project.summary()["paid"] == paid


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "You have reached your specified API usage limits."),
        error(403, "Key limit exceeded"),
        Raw(400, [{"error": {"message": "Provider returned error", "metadata": {"raw": "insufficient credits"}}}]),
    ],
    ids=["anthropic", "openrouter", "wrapped"],
)
def test_a_spent_budget_is_named(project, reply):
    project.endpoint.reply = reply
    assert "out of credit" in project.run(command="quote", status=1).err


@pytest.mark.slow
def test_any_damaged_response_is_a_reply_or_an_outage(project):
    draw = random.Random(0)
    junk = [None, "", "x", 0, -1, 1.5, True, [], [None], {}, {"x": 1}]

    def damaged(value):
        if draw.random() < 0.08:
            return draw.choice(junk)
        if isinstance(value, dict):
            return {key: damaged(item) for key, item in value.items() if draw.random() > 0.05}
        return list(map(damaged, value)) if isinstance(value, list) else value

    whole = with_usage(**USAGE, total_tokens=110, completion_tokens_details={"reasoning_tokens": 5}).body
    replies = {str(n): Raw(body=json.dumps(damaged(whole))) for n in range(300)}
    project.run(*ask_each(project, replies), "model.retries=0", *PRICED, status=1)
    rows = read_jsonl(project.only_run() / "results.jsonl")
    assert len(rows) == 300
    assert [row["error"] for row in rows if ".py, line" in row.get("error", "")] == []


OWN_LM = """
import dspy
from thinkrun.modules import CoT
from thinkrun.pipeline.grading import Grade, Grader

def dear():
    return dspy.LM("hosted_vllm/dear", api_base="{url}", cache=False)

class OnThePredictor(CoT):
    def __init__(self):
        super().__init__()
        self.reason.lm = dear()

class InAContext(CoT):
    def forward(self, problem):
        try:
            with dspy.context(lm=dear()):
                return super().forward(problem)
        except Exception:
            return dspy.Prediction(answer="swallowed")

class Judge(Grader):
    def grade(self, answer, instance):
        return Grade(float(bool(dear()(answer))))
"""


@pytest.mark.parametrize(
    "override",
    ["strategy._target_=own_lm.OnThePredictor", "strategy._target_=own_lm.InAContext", "dataset.grader=own_lm.Judge"],
)
def test_a_model_outside_the_meter_is_refused_before_it_is_called(project, own_modules, override):
    (project.folder / "own_lm.py").write_text(OWN_LM.format(url=project.endpoint.url))
    result = project.run("strategy=direct", override, "max_cost=100", *DOLLAR, command="quote", status=2)
    assert "dspy.LM of its own" in result.err
    assert "dear" not in {request["model"] for request in project.endpoint.requests}


@pytest.mark.slow
def test_without_a_cap_a_grader_may_call_its_own_model(project, own_modules):
    (project.folder / "own_lm.py").write_text(OWN_LM.format(url=project.endpoint.url))
    project.run("dataset.grader=own_lm.Judge", "limit=1", "fit.limit=2", command="optimize")
    assert "dear" in {request["model"] for request in project.endpoint.requests}
