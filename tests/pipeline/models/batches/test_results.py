"""A sweep in batches gives what it gives live, at half the price."""

import itertools
import json
import re

import pytest

from tests.support import cascades
from tests.support.batch_endpoint import BatchEndpoint
from tests.support.batches import BATCH, NEVER_LIVE, echo, number_in, on, on_both, paid_in, results_in, solving
from tests.support.endpoint import Endpoint, calling, completion
from tests.support.project import PRICED, python
from tests.support.skills import numbered
from thinkrun.pipeline import InputError, connect, quote, sweep
from thinkrun.pipeline.engine.race import wave_ends
from thinkrun.pipeline.models.batches.providers import SERVICES
from thinkrun.pipeline.models.completion import Completion
from thinkrun.pipeline.models.loading import EngineLoader

slow = pytest.mark.slow
SAMPLING = "model.temperature=0.7"


def test_cells_share_one_batch_at_half_the_price_and_a_live_rerun_pays_nothing(project, endpoint):
    keys = ["-m", *numbered(project, 3), "strategy=cot,direct", *PRICED]
    result = project.run(*keys, BATCH)
    assert (endpoint.sizes, endpoint.requests, endpoint.left_behind) == ([6], [], [])
    summary = project.summary("cot")
    assert (summary["score"], summary["batched"], summary["paid_unconfirmed"]) == (1, 3, 0)
    assert (summary["cost"], summary["paid"]) == pytest.approx((0.6, 0.3))
    assert re.search(r"mock, round 1, batch batch_\d: completed, 6/6", result.err)
    project.run(*keys)
    assert (len(project.runs()), endpoint.requests, list(project.folder.glob("outputs/batches/*"))) == (2, [], [])


@on("chat", "responses", "anthropic")
def test_loops_votes_and_repeats_give_the_same_runs_as_live(project, endpoint):
    endpoint.reply = solving
    keys = ["-m", *numbered(project, 4), "strategy=iipc,python_tool,self_consistency", "repeats=2", SAMPLING, *PRICED]
    project.run(*keys, "output_dir=live")
    calls = len(endpoint.requests)
    project.run(*keys, *NEVER_LIVE)
    live = results_in(project.folder / "live")
    assert (results_in(project.folder / "outputs"), len(live)) == (live, 24)
    assert {result["score"] for result in live.values()} == {0, 1}
    assert (len(endpoint.requests), len(endpoint.batched), len(endpoint.batches)) == (calls, calls, 5)
    assert paid_in(project.folder / "outputs") == pytest.approx(paid_in(project.folder / "live") / 2)
    assert endpoint.left_behind == []


def never_satisfied():
    """Takes each loop to its end: every program fails in a new way, and no review passes."""
    counter = itertools.count()

    def reply(request):
        program = f"def solve(symbols):\n    raise ValueError({next(counter)})\nsolve(0)"
        if "tools" in request:
            return calling(program)
        instructions = request.texts[0]
        if "or revise" in instructions:
            return f"Verdict: revise\n{python(program)}"
        for options in ("yes or no", "accept or reject"):
            if options in instructions:
                return f"Verdict: {options.split()[-1]}"
        return f"{[0.9] * 10}\n```json\n{{}}\n```\n{python(program)}"

    return reply


LOOPS = "pot_retries iipc pips cascade code_interpreter codeact python_tool cumulative_claims macm all_code".split()
PLAIN = "direct cot pot code_text_sum self_estimate cumulative_reasoning self_consistency buffer_of_thoughts".split()


@slow
@pytest.mark.parametrize("strategy", LOOPS + PLAIN)
def test_a_strategy_that_is_never_satisfied_takes_the_rounds_that_quote_gives(project, endpoint, strategy):
    endpoint.reply = never_satisfied()
    budgets = ["budget.k=2", "budget.turns=2", "budget.refinements=1", "budget.corrections=1", "fit.limit=1"]
    keys = [*numbered(project, 10), f"strategy={strategy}", *budgets, *NEVER_LIVE]
    project.run(*keys, "limit=1")
    [row] = project.rows().values()
    assert (row["status"], row["calls"]) == ("ok", len(endpoint.batched))
    [forecast] = quote([*endpoint.overrides, *keys], pilot=2).forecasts
    assert forecast.rounds == len(endpoint.batches)


@slow
def test_a_policy_is_learned_in_batches_that_its_seeds_share(project, endpoint):
    endpoint.reply = python("def policy(*state):\n    return ['UP']")
    keys = ["dataset=grasp_generated", "strategy=ipp", "limit=2", "fit.limit=2", "repeats=2", SAMPLING, *PRICED]
    project.run(*keys, "output_dir=live")
    project.run(*keys, BATCH)
    assert (endpoint.sizes, len(endpoint.requests)) == ([2, 2], 4)
    assert results_in(project.folder / "outputs") == results_in(project.folder / "live") != {}
    assert paid_in(project.folder / "outputs") == pytest.approx(0.4)


@slow
def test_stage_models_and_a_judge_take_batches_too_unless_they_say_otherwise(project, endpoint):
    with BatchEndpoint("Verdict: correct", api="anthropic") as judge, Endpoint("A fact.") as own:
        endpoint.reply = "Paris is where I would go."
        keys = [*project.questions([(f"Number {n}?", "Paris") for n in range(3)]), "strategy=cumulative_reasoning"]
        keys += ["judge=endpoint", "judge.name=judge", "judge.api=anthropic", f"judge.base_url={judge.url}"]
        keys += ["stages.solve.name=large", f"stages.hints.base_url={own.url}", *NEVER_LIVE]
        assert "Set stages.hints.batch=false" in project.run(*keys, status=2).err
        project.run(*keys, "stages.hints.batch=false")
        assert (len(own.requests), judge.sizes, judge.requests, endpoint.requests) == (3, [3], [], [])
    assert [request["model"] for request in endpoint.batched] == ["mock"] * 3 + ["large"] * 3 + ["mock"] * 3
    assert project.summary()["score"] == 1


@slow
def test_local_models_that_take_turns_can_have_a_judge_in_batches(project, endpoint, monkeypatch):
    class InProse:
        def complete(self, body, seed):
            return Completion("Paris is where I would go.", input_tokens=1, output_tokens=1)

    monkeypatch.setattr(EngineLoader, "_load_weights", lambda *_: InProse())
    pytest.importorskip("transformers", reason="needs the extra `local`")
    endpoint.reply = "Verdict: correct"
    judge = ["judge=endpoint", "judge.name=judge", f"judge.base_url={endpoint.url}", "judge.batch=true"]
    questions = project.questions([("Where?", "Paris")])
    assert project.command("run", "-m", "model=local", "model.name=one,two", *judge, *questions).status == 0
    assert ([project.summary(name)["unsure"]["judged"] for name in ("one", "two")], endpoint.sizes) == ([1, 1], [1])


@slow
def test_a_judge_regrades_in_a_batch_only_if_it_is_told_to(project, endpoint):
    project.run(*numbered(project, 3), BATCH)
    endpoint.reply = "Verdict: incorrect"
    assert project.command("regrade", "judge.name=one").status == 0
    assert project.command("regrade", "judge.name=two", "judge.batch=true").status == 0
    assert (endpoint.sizes, [request["model"] for request in endpoint.requests]) == ([3, 3], ["one"] * 3)


@slow
def test_a_cascade_is_fitted_on_batched_runs_with_no_claim_on_time_and_runs_either_way(project, endpoint):
    cascades.sweep_both(project, *cascades.numbers(project, range(200)), *NEVER_LIVE, "max_cost=20")
    said, figures, path = cascades.fitted(project, "dataset=mine")
    assert (figures["seconds"], "An answer takes" in said, "batch" in path.read_text()) == (None, False, False)
    keys = ["run", "strategy=cascade", f"cascade.path={path}"]
    result = project.command(*keys, *cascades.numbers(project, range(200, 210), "new.jsonl"), *NEVER_LIVE)
    assert (result.status, "no effect" in result.err, endpoint.sizes[2:], endpoint.requests) == (0, False, [20, 2], [])
    assert project.command(*keys, *cascades.numbers(project, [300], "newer.jsonl")).status == 0
    assert len(endpoint.requests) == 2


@on_both
@pytest.mark.parametrize(("limit", "value", "sizes"), [("most_requests", 2, [2, 2, 1]), ("most_bytes", 65_000, [3, 2])])
def test_batches_are_split_at_the_providers_limits(project, endpoint, monkeypatch, limit, value, sizes):
    monkeypatch.setattr(SERVICES[endpoint.api], limit, value)
    project.run(*project.questions([(f"Number {n}? {'long ' * 4000}", n) for n in range(5)]), BATCH)
    assert (endpoint.sizes, project.summary()["score"]) == (sizes, 1)


def looping_on(numbers):
    return lambda request: calling("print(1)") if number_in(request) in numbers else echo(request)


@slow
@pytest.mark.parametrize("prices", [PRICED, []], ids=["priced", "unpriced"])
@pytest.mark.parametrize(
    ("loopers", "keys", "sizes", "live"),
    [([7], [], [50], 4), ([7], ["stragglers=0"], [50, 1, 1, 1, 1], 0), (range(5), [], [50, 5, 5, 5, 5], 0)],
)
def test_only_a_small_share_is_finished_live(project, endpoint, prices, loopers, keys, sizes, live):
    endpoint.reply = looping_on(loopers)
    result = project.run(*numbered(project, 50), "strategy=python_tool", "budget.turns=4", BATCH, *keys, *prices)
    assert (endpoint.sizes, len(endpoint.requests)) == (sizes, live)
    assert ("finishing the last instance live" in result.err) == bool(live)
    if prices:
        assert project.summary()["paid"] == pytest.approx(0.1 * sum(sizes) + 0.2 * live)


@slow
def test_a_straggler_that_is_most_of_the_bill_stays_in_batches(project, endpoint):
    def reply(request):
        return calling("print(1)", usage=(100, 3000)) if "tools" in request else echo(request)

    endpoint.reply = reply
    keys = [*numbered(project, 50), BATCH, *PRICED]
    project.run(*keys)
    project.run("-m", *keys, "strategy=cot,python_tool", "limit=1", "budget.turns=2")
    assert (endpoint.sizes, endpoint.requests) == ([50, 1, 1, 1], [])


@slow
def test_an_instance_whose_program_varies_is_finished_live_and_not_paid_for_in_every_round(project, endpoint):
    def reply(request):
        if len(request.results) == 3:
            return echo(request)
        return calling("import uuid\nprint(uuid.uuid4())" if number_in(request) else "print(1)")

    endpoint.reply = reply
    result = project.run(*numbered(project, 2), "strategy=python_tool", *NEVER_LIVE)
    assert (endpoint.sizes, len(endpoint.requests), project.summary()["score"]) == ([2, 2, 1, 1], 3, 1)
    assert "prompts changed between rounds" in result.err


@slow
def test_a_strategy_that_catches_errors_makes_no_call_that_it_would_not_make_live(project, endpoint):
    import dspy

    class Stubborn(dspy.Module):
        def __init__(self):
            self.ask = dspy.Predict("question -> answer")

        def forward(self, problem):
            for attempt in range(3):
                try:
                    return self.ask(question=f"{problem.text} Attempt {attempt}")
                except Exception:
                    continue
            return None

    endpoint.reply = lambda request: str(number_in(request))
    results = sweep([*endpoint.overrides, *numbered(project, 2), BATCH], strategy=Stubborn())
    assert (endpoint.sizes, results.runs.score[0]) == ([2], 1)


@slow
def test_a_race_goes_in_growing_waves_and_drops_the_cells_that_a_live_one_does(project, endpoint):
    def reply(request):
        every = {"good": 0, "fair": 4, "bad": 1}[request["model"]]
        return "\\boxed{-1}" if every and number_in(request) % every == 0 else echo(request)

    endpoint.reply = reply
    keys = ["-m", *numbered(project, 200), "model.name=good,fair,bad", "model.revision=a", "race=true"]
    keys += ["strategy=cot,direct"]
    live = project.run(*keys, "output_dir=live")
    batched = project.run(*keys, BATCH)
    eliminations = re.findall(r"beaten by .* after \d+", live.out)
    assert (re.findall(r"beaten by .* after \d+", batched.out), len(eliminations)) == (eliminations, 4)
    sizes = {"good": [], "fair": [], "bad": []}
    for batch in endpoint.batches:
        sizes[next(iter(batch.requests.values()))["model"]].append(len(batch.requests) // 2)
    assert (sizes["good"], sizes["bad"]) == ([20, 26, 34, 44, 76], [20])
    assert sizes["fair"] in ([20, 26], [20, 26, 34])
    assert project.summary("bad-mine-cot")["n"] == 20
    project.run(*keys, BATCH)
    assert len(endpoint.batches) == sum(map(len, sizes.values()))


@pytest.mark.parametrize("count", [1, 20, 39, 40, 238, 10_000])
def test_waves_never_shrink_and_cover_every_instance(count):
    sizes = [end - start for start, end in itertools.pairwise([0, *wave_ends(count)])]
    assert (sum(sizes), sizes, len(sizes) < 20) == (count, sorted(sizes), True)


@slow
def test_quote_pilots_live_and_gives_the_batch_price_and_the_rounds(project, endpoint):
    endpoint.reply = solving
    keys = [*numbered(project, 45), "strategy=cot,iipc", *PRICED]
    live = quote([*endpoint.overrides, *keys, "max_cost=null"])
    batched = quote([*endpoint.overrides, *keys, "max_cost=null", BATCH])
    assert batched.dollars == pytest.approx([amount / 2 for amount in live.dollars])
    assert (list(batched.runs.rounds), batched.seconds, endpoint.batches) == ([1, 9], None, [])
    shown = project.run(*keys, BATCH, "race=true", command="quote").out
    assert re.search(r"most rounds.*cot +5 +40 +\$4\.00 \(.*?\) +2 .*iipc.*\) +18 .*at the batch price", shown, re.S)


@slow
@pytest.mark.parametrize("model", ["deepseek-flash", "gemini-3.8-flash", "mistral-small", "ollama", "tiny"])
def test_a_preset_without_a_batch_api_refuses_the_key(project, endpoint, model):
    address = [] if model == "tiny" else ["model.name=any", f"model.base_url={endpoint.url}"]
    result = project.command("run", f"model={model}", *address, BATCH)
    assert (result.status, "Set model.batch=false" in result.err) == (2, True)
    assert (endpoint.steps, endpoint.requests) == ([], [])


def test_a_server_without_a_batch_api_is_refused_before_any_cell_makes_a_call(project, endpoint):
    with Endpoint() as plain:
        result = project.run("-m", f"model.base_url={endpoint.url},{plain.url}", BATCH, "limit=1", status=2)
    assert ("not served with" in result.err, plain.requests, endpoint.batches, project.runs()) == (True, [], [], [])


@slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["serve", "--port", "0"], "serve answers at once"),
        (["serve", "--port", "0", "model.batch=false", "stages.reason.batch=true"], "serve answers at once"),
        (["solve", "Number 1?"], "solve answers at once"),
        (["run", "runner=dask", "runner.address=127.0.0.1:1"], "cannot share batches"),
        (["run", "-m", "hydra/launcher=joblib"], "cannot share batches"),
        (["run", "model.extra_body.service_tier=flex"], "a price of its own"),
    ],
)
def test_what_cannot_wait_for_a_batch_refuses_the_key(project, endpoint, words, message):
    keys = [] if "model.batch=false" in words else [BATCH]
    result = project.command(*words, *endpoint.overrides, *keys)
    assert (result.status, message in result.err, endpoint.batches, endpoint.requests) == (2, True, [], [])
    with pytest.raises(InputError, match="connect answers at once"):
        connect([*endpoint.overrides, BATCH])


@slow
def test_a_run_that_was_made_in_batches_is_served_live(project, endpoint, monkeypatch):
    project.run(*numbered(project, 2), BATCH)
    monkeypatch.setattr("thinkrun.pipeline.workflows.serve.run_until_stopped", lambda *_: None)
    assert project.command("serve", project.only_run().name, "--port", "0").status == 0
    assert project.command("serve", project.only_run().name, BATCH, "--port", "0").status == 2


@slow
def test_a_finished_sweep_needs_neither_key_nor_server(project, endpoint, monkeypatch):
    keys = [*numbered(project, 2), "model.api_key_env=MY_KEY", BATCH]
    monkeypatch.setenv("MY_KEY", "the-key")
    assert "max_cost does not cover mock" in project.run(*keys).err
    monkeypatch.delenv("MY_KEY")
    steps = len(endpoint.steps)
    project.run(*keys)
    assert (len(endpoint.steps), "needs an API key" in project.run(*keys, "seed=1", status=2).err) == (steps, True)


@on_both
def test_the_cost_of_a_long_or_cached_prompt_is_as_live_and_half_of_it_is_paid(project, endpoint):
    reply = completion("\\boxed{0}", usage=(1000, 10))
    reply.body["usage"]["prompt_tokens_details"] = {"cached_tokens": 400}
    endpoint.reply = reply
    keys = [*numbered(project, 1), *PRICED, "model.price.cached_input=100"]
    keys += ["model.long_prompt={above: 500, input: 2, output: 3}"]
    project.run(*keys, "output_dir=live")
    project.run(*keys, BATCH)
    [live] = (json.loads(path.read_text()) for path in project.folder.glob("live/runs/*/summary.json"))
    assert (live["cost"], project.summary()["cost"], project.summary()["paid"]) == pytest.approx((1.58, 1.58, 0.79))
