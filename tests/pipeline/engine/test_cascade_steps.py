"""Running, quoting, solving and serving a cascade's file."""

import json
import threading
import urllib.request

import openai
import pytest

from tests.support import cells
from tests.support.cascades import fitted, keys_of, numbers, reply, rows_of, step, sweep_both, usual, written
from tests.support.endpoint import Endpoint, completion, error
from tests.support.logs import imported, write_table
from tests.support.processes import free_port
from tests.support.project import ROOT, needs_data, read_jsonl
from tests.support.recorded_sweeps import FINANCE, finance_replies
from tests.support.served import served
from tests.support.skills import number_of, route_of
from thinkrun.modules import Problem, agree
from thinkrun.pipeline.config.cascade_keys import step_keys
from thinkrun.pipeline.config.files import ConfigFiles
from thinkrun.pipeline.store.stored import StoredRun

pytestmark = pytest.mark.usefixtures("blank_plots")
CALL = 110e-6  # dollars, at a price of 1


def run(project, *keys, status=0, command="run"):
    """With no model in the command, since the file has its own."""
    result = project.command(command, *keys)
    assert result.status == status, result.err
    result.err = " ".join(result.err.split())
    return result


def test_a_file_written_by_hand_combines_two_models(project):
    result = run(project, *usual(project), *numbers(project, range(10)))
    rows = project.rows()
    assert {id_: row["metrics"]["step"] for id_, row in rows.items()} == {
        str(n): 3 if n in (3, 5) else 1 for n in range(10)
    }
    assert (rows["0"]["cost"], rows["3"]["cost"]) == pytest.approx((2 * CALL, 32 * CALL))
    assert (list(rows["3"]["stages"])[-1], rows["3"]["gains"]) == ("step3/reason", {"escalation": 1})
    summary = project.summary("small-large-mine-cascade")
    assert (summary["score"], summary["cost"], summary["paid"]) == pytest.approx((1, 80 * CALL, 80 * CALL))
    assert "Warning" not in result.err
    assert "stages.step" not in result.out


@pytest.mark.slow
def test_a_fitted_file_reuses_its_cells_replies_and_is_not_scored_on_what_chose_it(project):
    data = numbers(project, range(100))
    settings = ["model.temperature=0.3", "model.extra_body.top_k=5", "prompts.system=Be brief.", "seed=4"]
    sweep_both(project, *data, *settings, "limit=60", cheap="cot,pot")
    _, _, path = fitted(project, "outputs")
    chose_it = set(project.rows("large"))
    sweep_both(project, *data, *settings, cheap="cot,pot")
    del project.endpoint.requests[:]
    result = run(project, "strategy=cascade", f"cascade.path={path}", *data)
    assert project.endpoint.requests == []
    assert set(project.rows("cascade")) == set(project.rows("large-mine-cot")) - chose_it
    assert "60 instances chose the cascade" in result.err
    assert path.read_text().count("\n") < 50
    only_those = numbers(project, map(int, chose_it), "copy.jsonl")
    assert "not learned from" in run(project, "strategy=cascade", f"cascade.path={path}", *only_those, status=2).err


@needs_data
@pytest.mark.slow
def test_a_live_run_gives_the_answers_and_cost_that_the_stored_ones_predict(project):
    project.endpoint.reply = finance_replies()
    prices = {"gpt-4o-2024-11-20": 1, "deepseek-r1": 4}

    def sweep(*keys):
        for name, price in prices.items():
            priced = [f"model.name={name}", f"model.price.input={price}", f"model.price.output={4 * price}"]
            project.run("-m", *FINANCE, *priced, "max_cost=null", *keys)

    sweep("limit=100")
    _, _, path = fitted(project, "outputs", "--target", 0.8)
    file = json.loads(path.read_text())
    sweep()
    stored = [project.rows(f"{one['model.name']}-finance_reasoning-{one['strategy']}") for one in file["steps"]]
    run(project, "strategy=cascade", f"cascade.path={path}", *FINANCE[1:3], "output_dir=fresh")
    [journal] = project.folder.glob("fresh/runs/*/results.jsonl")
    escalations = []
    for live in read_jsonl(journal):
        first, second, last = (rows[live["id"]] for rows in stored)
        agreed = agree(Problem(live["question"]), first["answer"], second["answer"], margin=file["margin"])
        if file.get("exact"):
            agreed = agreed and first["answer"] == second["answer"]
        asked = [first, second] if agreed else [last, first, second]
        answering = next((row for row in asked if row["answer"]), last)
        assert (live["answer"], live["score"]) == (answering["answer"], answering["score"])
        assert live["cost"] == pytest.approx(sum(row["cost"] for row in asked), rel=1e-12)
        escalations.append(not agreed)
    assert (len(escalations), 10 < sum(escalations) < 100) == (138, True)


def test_the_early_steps_are_asked_at_once(project):
    keys = usual(project)
    together = threading.Barrier(2, timeout=20)
    project.endpoint.reply = lambda request: (together.wait(), reply(request))[1]
    solved = json.loads(run(project, "Number 4?", "--json", *keys, command="solve").out)
    assert (solved["answer"], solved["calls"], solved["cost"]) == ("4", 2, pytest.approx(2 * CALL))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["1"], ("1", 1, 1)),
        (["1", "2"], ("1", 1, 1)),
        ([None, "2"], ("2", 2, 2)),
        ([None, None, "3"], ("3", 3, 3)),
        (["0.5", "1/2", "3"], ("0.5", 1, 2)),
        (["1", "2", None], ("1", 1, 3)),
        ([None, "2", None], ("2", 2, 3)),
        ([None, None, None], (None, 3, 3)),
        (["1", "1", "2", "4"], ("4", 4, 4)),
    ],
)
def test_which_step_answers(project, answers, expected):
    texts = [f"\\boxed{{{answer}}}" if answer else "" for answer in answers]
    project.endpoint.reply = lambda request: completion(texts[int(request["model"])])
    steps = [step(project.endpoint, "small", "cot", model__name=str(number)) for number in range(len(answers))]
    run(project, *written(project, *steps), *numbers(project, [0]))
    [row] = project.rows().values()
    assert (row["answer"], row["metrics"]["step"], row["calls"]) == expected


@pytest.mark.slow
def test_each_step_has_its_own_address_key_and_settings(project, monkeypatch):
    monkeypatch.setenv("SMALL_KEY", "small-secret-0123")
    monkeypatch.setenv("LARGE_KEY", "large-secret-0123")
    project.endpoint.reply = reply
    with Endpoint(reply, api="anthropic") as other:
        monkeypatch.setenv("LARGE_URL", other.url)
        small = step(project.endpoint, "small", "cot", model__api_key_env="SMALL_KEY", model__temperature=0.7)
        reached = {"model.api": "anthropic", "model.api_key_env": "LARGE_KEY", "model.base_url": "${oc.env:LARGE_URL}"}
        large = step(other, "large", "cot", model__max_tokens=77, prompts__system="${model.name}") | reached
        by_code = small | {"strategy": "pot", "sandbox.packages": ["yaml"]}
        keys = written(project, small, small | {"seed": 1}, by_code, large)
        result = run(project, *keys, *numbers(project, [3]), "model=gpt-6-luna", "stages.step4.top_p=0.5")
    assert "so model has no effect" in result.err
    sent = [(one.headers["authorization"], one["temperature"], "yaml" in one.text) for one in project.endpoint.requests]
    assert sorted(sent) == [("Bearer small-secret-0123", 0.7, names_it) for names_it in (False, False, True)]
    [last] = other.requests
    assert (last.headers["x-api-key"], last["max_tokens"], last["top_p"]) == ("large-secret-0123", 77, 0.5)
    assert "${model.name}" in last.text
    stored = [path.read_bytes() for path in project.folder.glob("outputs/**/*") if path.is_file()]
    assert not any(b"secret-0123" in content for content in stored)


@pytest.mark.slow
def test_all_steps_are_under_one_cap_and_quote_knows_their_prices(project):
    keys = [*usual(project), *numbers(project, [n for n in range(200) if n % 10 == 3])]
    quoted = " ".join(run(project, *keys, command="quote").out.split())
    assert f"${15 * 32 * CALL:.4f}" in quoted
    limits = [f"stages.step{n}.max_tokens=20" for n in (1, 2, 3)]
    result = run(project, *keys, *limits, "max_cost=0.04", "output_dir=capped", status=1)
    [summary] = project.folder.glob("capped/runs/*/summary.json")
    assert "Reached max_cost=0.04" in result.err
    assert "cascade scores" not in result.out
    assert 0.01 < json.loads(summary.read_text())["paid"] <= 0.04


@pytest.mark.slow
def test_an_outage_of_a_step_is_an_error_in_a_run(project):
    keys = usual(project)
    is_down = lambda request: route_of(request) == "direct" and number_of(request) == 2  # noqa: E731
    project.endpoint.reply = lambda request: error(500, "down") if is_down(request) else reply(request)
    run(project, *keys, *numbers(project, range(3)), "stages.step2.retries=0", status=1)
    assert [row["status"] for _, row in sorted(project.rows().items())] == ["ok", "ok", "error"]
    assert not any(request["model"] == "large" for request in project.endpoint.requests)


@pytest.mark.slow
def test_a_served_cascade_escalates_past_a_step_that_is_down(project):
    endpoint = project.endpoint
    endpoint.reply = reply
    with Endpoint(reply) as other:
        steps = step(endpoint, "small", "cot"), step(other, "small", "direct"), step(endpoint, "large", "cot")
        with served(project.folder, *written(project, *steps), key="k") as server:

            def asked(number):
                message = server.ask(f"Number {number}?", "cascade").choices[0].message
                return message.answer, message.step

            assert (asked(1), asked(3)) == (("1", 1), ("3", 3))
            for number, status in ((10, 503), (11, 429), (12, 401), (14, 0)):
                other.reply = error(status, "down")
                assert asked(number) == (str(number), 3)
            other.reply = reply
            assert asked(20) == ("20", 1)
            endpoint.reply = error(401, "wrong key")
            with pytest.raises(openai.InternalServerError, match="wrong key"):
                asked(21)
            assert " ".join(server.log.read_text().split()).count("Step 2 of the cascade got no reply") == 1
            with urllib.request.urlopen(server.url.replace("/v1", "/health")) as health:
                assert json.load(health) == {"status": "ok"}


@pytest.mark.slow
def test_a_stored_run_of_a_cascade_is_served_even_if_a_step_has_no_server(project):
    run(project, *usual(project), *numbers(project, [1]))
    with served(project.folder, "cascade", f"stages.step1.base_url=http://127.0.0.1:{free_port()}/v1") as server:
        completed = server.ask("Number 2?", "cascade")
        assert (completed.choices[0].message.step, completed.usage.cost) == (3, pytest.approx(31 * CALL))


@pytest.mark.slow
def test_imported_steps_need_models_and_are_held_out_by_their_ids(project):
    imported(project, write_table(project.folder / "sums.csv", rows_of(40)))
    said, _, path = fitted(project)
    assert "stages.step1=MODEL stages.step2=MODEL stages.step3=MODEL" in said
    data = project.questions([{"id": f"q{n}", "question": f"Number {n}?", "answer": n} for n in range(38, 44)])
    keys = ["strategy=cascade", f"cascade.path={path}", *data]
    assert "In step 1 of" in run(project, *keys, status=2).err
    project.endpoint.reply = reply
    for number, name in enumerate(["small", "small", "large"], start=1):
        stage = f"stages.step{number}"
        keys += [f"{stage}=endpoint", f"{stage}.name={name}", f"{stage}.base_url={project.endpoint.url}"]
    run(project, *keys)
    assert {id_: row["metrics"]["step"] for id_, row in project.rows("cascade").items()} == {
        "q40": 1,
        "q41": 1,
        "q42": 1,
        "q43": 3,
    }


@pytest.mark.slow
def test_a_cascade_stands_beside_other_cells_in_a_sweep(project):
    _, path = usual(project)
    data = numbers(project, range(40))
    result = project.run("-m", *keys_of("large"), "strategy=cot,cascade", path, *data)
    assert "the best is small+large cascade: 100.0% at $0.8800" in " ".join(result.out.split())
    assert "it is a cascade itself" in " ".join(project.command("cascade").err.split())
    assert project.command("report").status == 0
    assert "step3/reason" in project.command("show", "cascade", "3").out
    assert "Number" in project.command("preview", "strategy=cascade", path, *data).out
    assert "is for strategy=cascade" in project.run("strategy=cot", path, status=2).err
    for command in ("optimize", "prompts"):
        assert "cascade" in run(project, "strategy=cascade", path, command=command, status=2).err


@pytest.mark.slow
def test_a_step_keeps_its_headers_and_tells_of_changed_examples(project, monkeypatch):
    project.questions([("What is 1 + 1?", "2")], "examples.jsonl")
    sweep_both(project, *numbers(project, range(60)), "prompts.examples=examples.jsonl", "model.headers.x-team=canary")
    _, _, path = fitted(project, "outputs")
    keys = ["strategy=cascade", f"cascade.path={path}", "Number 100?"]
    assert "canary" not in path.read_text()
    assert "export HEADER_X_TEAM" in project.command("solve", *keys).err
    monkeypatch.setenv("HEADER_X_TEAM", "blue")
    assert "Warning" not in run(project, *keys, command="solve").err
    assert project.endpoint.requests[-1].headers["x-team"] == "blue"
    project.questions([("What is 1 + 2?", "3")], "examples.jsonl")
    assert "other prompts or examples" in run(project, *keys, command="solve").err


@pytest.mark.slow
def test_a_question_that_chose_it_is_held_out_with_its_options_shuffled(project):
    rows = [{"question": f"Number {n}?", "options": ["oak", "elm", "ash"], "answer": "A"} for n in range(30)]
    data = project.questions(rows)
    sweep_both(project, *data, "limit=20")
    _, _, path = fitted(project, "outputs")
    run(project, "strategy=cascade", f"cascade.path={path}", *data, "dataset.shuffle=true")
    assert len(project.rows("cascade")) == 10


CANARY = {"_target_": "pathlib.Path.touch", "self": "ran"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"strategy._target_": "os.system"}, "no _target_"),
        ({"strategy.examples": CANARY}, "no _target_"),
        ({"strategy.examples": [CANARY]}, "no _target_"),
        ({"strategy.headers": CANARY}, "no _target_"),
        ({"sandbox.allow_unconfined": True}, "no allow_unconfined"),
        ({"strategy": "../../evil"}, "There is no strategy ../../evil"),
        ({"model": "../evil"}, "There is no model"),
        ({"stages.reason": "../evil"}, "There is no model"),
        ({"hydra.searchpath": ["file://."]}, "cannot have this hydra.searchpath"),
        ({"max_cost": None}, "cannot have this max_cost"),
        ({"cascade.path": "by_hand.json"}, "cannot have this cascade.path"),
        ({"model.temprature": 1}, "There is no key model.temprature"),
        ({"model.temperature": "hot"}, "model.temperature: Input should be a valid number"),
        ({"strategy.sampels": 3}, "sampels"),
        ({"model": None}, "or add stages.step2=MODEL"),
        ({"model.base_url": "???"}, "Add model.base_url=... to the step"),
        ({"strategy": "buffer_of_thoughts"}, "learns from a dataset first"),
        ({"strategy": "cot"}, "repeats an earlier one"),
        ({"strategy": "cot", "seed": 1}, "a model.temperature above 0"),
        ({"strategy": None, "stratgy": "cot"}, "cannot have this stratgy"),
    ],
)
def test_a_bad_step_is_refused_before_any_call(project, keys, message):
    steps = step(project.endpoint, "small", "cot"), step(project.endpoint, "small", "direct") | keys
    result = run(project, *written(project, *steps), "limit=1", status=2)
    assert message in result.err
    assert "step 2 of by_hand.json" in result.err.lower()
    assert (project.endpoint.requests, (project.folder / "ran").exists()) == ([], False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        *([f"strategy={path.stem}"] for path in sorted(ROOT.glob("conf/strategy/*.yaml")) if path.stem != "policy"),
        *([f"model={path.stem}"] for path in sorted(ROOT.glob("conf/model/*.yaml")) if "???" not in path.read_text()),
        ["strategy=self_consistency", "voter=macm", "strategy.samples=7", "model.temperature=0.2", "sandbox.timeout=3"],
        ["strategy=pips", "protocol=pips", "budget.k=2", "switch.rule=mean", "model.examples=true", "seed=3"],
        ["strategy=iipc", "stages.merge=gpt-4o-mini", "stages.merge.extra_body.user='${oc.env:HOME}'"],
        ["strategy=all_code", "protocol=steering", "model.headers.x='${oc.env:HOME}'", "model.price.input=7"],
        ["model=openrouter", "model.name=a/b", "model.extra_body.provider={order:[x,y]}", "prompts.system='a, \\${b}'"],
    ],
    ids=" ".join,
)
def test_a_step_has_the_settings_of_its_run(project, keys):
    [config] = cells.configs("model=gpt-4.1-mini", *keys)
    stored = config.settings.model_dump(mode="json")
    spec = cells.cell().spec.model_copy(update={"choices": config.choices, "params": {"seed": str(stored["seed"])}})
    of_the_run = StoredRun(project.folder, spec, None)
    vars(of_the_run)["config"] = stored
    [as_a_cascade] = cells.configs(*written(project, step_keys(of_the_run, ConfigFiles(None))))
    settings = as_a_cascade.settings
    assert settings.stages.pop("step1") == config.settings.model
    assert settings.stages == {f"step1/{stage}": model for stage, model in config.settings.stages.items()}
    expected = {key: stored[key] for key in ("seed", "strategy", "prompts")}
    assert settings.steps["step1"] == {"name": config.choices["strategy"], **expected}


@pytest.mark.slow
def test_a_step_may_be_ones_own_strategy_or_a_regraded_run(project, own_modules):
    (project.folder / "mine/strategy").mkdir(parents=True)
    (project.folder / "mine/strategy/plain.yaml").write_text("_target_: plain.Plain\nhint: none\n")
    (project.folder / "mine/plain.py").write_text(
        "import dspy\nfrom thinkrun.modules import Solution, Strategy\n\n"
        "class Plain(Strategy):\n"
        "    def __init__(self, hint):\n        super().__init__()\n        self.hint = hint\n"
        "    def forward(self, problem):\n"
        "        return Solution(problem.answer_in(dspy.settings.lm(problem.text + self.hint)[0]))\n"
    )
    data = numbers(project, range(60))
    project.endpoint.reply = reply
    project.run("--config-dir", "mine", "strategy=plain", "strategy.hint=Go", *keys_of("small"), *data)
    sweep_both(project, *data, "model.extra_body.api_key=sk-canary-0123", cheap="cot")
    assert project.command("regrade", "outputs", "dataset.grader=number").status == 0
    _, _, path = fitted(project, "regraded=true")
    assert "sk-canary" not in path.read_text()
    keys = ["strategy=cascade", f"cascade.path={path}", "Number 105?", "--json"]
    assert "one of your own needs --config-dir" in run(project, *keys, command="solve", status=2).err
    keys += [f"stages.step{n}.extra_body.api_key=sk-new" for n in (1, 2, 3)]
    solved = json.loads(run(project, *keys, "--config-dir", "mine", command="solve").out)
    assert (solved["answer"], solved["cost"]) == ("105", pytest.approx(32 * CALL))
    assert any(request.text == "Number 105?Go" and request["model"] == "small" for request in project.endpoint.requests)
