"""Python as a native tool."""

import json
import re

import pytest

from tests.support.api_replies import response_events, signature
from tests.support.endpoint import Raw, calling, completion, error
from tests.support.project import PRICED, RECORDED, needs_data, read_jsonl
from tests.support.protocols import APIS, protocols
from tests.support.replay import item_number, replay
from thinkrun.modules import Problem, PythonTool

TOOL = "strategy=python_tool"
THINKING = "Two steps: set x, and then use it."


def in_turn(*replies):
    """By the turn that a request is at, so that a reply from the cache shifts nothing. The last one repeats."""

    def reply(request):
        turn = sum(one.get("role") == "assistant" for one in request.turns)
        return replies[min(turn, len(replies) - 1)]

    return reply


def ask(project, *overrides, **options):
    result = project.run(*project.questions([("6 times 7?", "42")]), TOOL, *overrides, **options)
    [row] = project.rows().values()
    return row, result


@protocols(*APIS, "ollama")
def test_parallel_calls_share_a_session_and_the_state_goes_back_unchanged_from_the_cache_too(project, endpoint):
    first = calling("x = 6", "print(x * 7)", text="Let me compute.", reasoning_content=THINKING)
    endpoint.reply = in_turn(first, error(503, "down"))
    ask(project, "model.retries=0", *PRICED, status=1)
    endpoint.reply = in_turn(None, calling("x / 0", text="Once more."), "\\boxed{42}")
    row, _ = ask(project, *PRICED)
    _, failed, from_the_cache, last = endpoint.requests
    assert failed == from_the_cache
    state = THINKING if endpoint.api in ("chat", "ollama") else signature(THINKING)
    assert state in json.dumps(last)
    assert [name for name, _ in last.results] == ["call_0", "call_1", "call_0"]
    assert (last.results[1][1], "ZeroDivisionError" in last.results[2][1]) == ("42", True)
    assert (row["score"], row["calls"], row["metrics"]["tool_calls"], project.summary()["paid"]) == (
        1,
        3,
        3,
        pytest.approx(0.6),
    )


@protocols(quick=["chat"])
def test_the_model_is_told_of_each_call_that_was_not_run(project, endpoint):
    unreadable = [b'{"code": "print(1', b"print(42)", b"[1]", b'{"source": "1"}', b'{"code": 7}', b""]
    line_end_not_escaped = b'{"code": "x = 6\nprint(x * 7)"}'
    endpoint.reply = in_turn(
        calling(*unreadable, line_end_not_escaped, text="."),
        calling("1", name="search", text="."),
        calling(*["1"] * 17, text="."),
        "\\boxed{42}",
    )
    row, _ = ask(project)
    told = [text for _, text in endpoint.requests[-1].results]
    assert ["could not be read" in text for text in told[:7]] == [True] * 6 + [False]
    assert ("42" in told[6], "no such tool" in told[7], "fewer calls" in told[-1]) == (True, True, True)
    assert (row["score"], row["metrics"]["tool_calls"], row["metrics"]["calls_not_run"]) == (1, 25, 8)


@pytest.mark.slow
def test_a_call_that_the_server_could_not_read_is_the_models_to_mend(project):
    failed = Raw(400, {"error": {"message": "Failed to call a function", "code": "tool_use_failed"}})
    project.endpoint.reply = lambda request: "\\boxed{42}" if "could not be read" in request.text else failed
    assert ask(project)[0].items() >= {"score": 1, "calls": 2}.items()


@protocols(streams=[False])
def test_the_turns_end_with_a_request_for_the_answer(project, endpoint):
    endpoint.reply = calling("6 * 7")
    row, _ = ask(project, "budget.turns=2")
    assert ["none" in str(request.get("tool_choice")) for request in endpoint.requests] == [False, False, True]
    assert "final answer now" in endpoint.requests[-1].results[-1][1]
    assert (row["answer"], row["metrics"]["calls_not_run"]) == ("42", 1)


@protocols(streams=[True], quick=[])
def test_a_call_that_was_cut_off_is_not_run(project, endpoint):
    endpoint.reply = calling("6 * 7", usage=(100, 4096))
    endpoint.reply.body["choices"][0]["finish_reason"] = "length"
    row, _ = ask(project)
    assert (row["failure"], row["metrics"]["used_code"], len(endpoint.requests)) == ("truncated", False, 1)


def test_geminis_calls_without_ids_or_numbers_keep_their_signatures(project):
    def call(code):
        signed = {"google": {"thought_signature": signature(code)}}
        return {
            "id": "",
            "extra_content": signed,
            "function": {"name": "python", "arguments": json.dumps({"code": code})},
        }

    deltas = [{"choices": [{"delta": {"tool_calls": [call(code)]}}]} for code in ("x = 6", "x * 7")]
    first = completion(None)
    first.change = lambda events: [*deltas, *events[1:]]
    project.endpoint.reply = in_turn(first, "\\boxed{42}")
    ask(project, "model.stream=true")
    last = project.endpoint.requests[-1]
    sent = last["messages"][2]["tool_calls"]
    assert [one["extra_content"] for one in sent] == [call(code)["extra_content"] for code in ("x = 6", "x * 7")]
    assert list(dict(last.results)) == [one["id"] for one in sent]
    assert "42" in last.results[1][1]


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "registry.ollama.ai/library/smollm2:latest does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        error(404, "No endpoints found that support tool use."),
        error(400, "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions."),
    ],
    ids=["ollama", "vllm", "openrouter", "openai"],
)
def test_a_model_without_tools_is_refused_with_the_remedy(project, reply):
    project.endpoint.reply = reply
    complaints = project.run(TOOL, "workers=1", command="quote", status=2).err
    assert ("strategy=code_interpreter" in complaints, len(project.endpoint.requests)) == (True, 1)


@pytest.mark.slow
def test_a_server_that_may_drop_the_tools_is_pointed_out(project):
    assert "called on none of 3" in project.run(TOOL, "limit=3").err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["code_interpreter", "code_interpreter_plus", "codeact"])
def test_the_interpreters_can_call_natively(project, name):
    project.endpoint.reply = in_turn(calling("6 * 7"), "\\boxed{42}")
    row, _ = ask(project, f"strategy={name}", "strategy.native=true")
    first, second = project.endpoint.requests
    assert (row["score"], "```" in first.text, "42" in second.results[0][1]) == (1, False, True)


def test_the_strategy_works_with_a_users_own_dspy_model(lm):
    lm.reply = in_turn(calling("6 * 7"), "\\boxed{42}")
    assert PythonTool()(Problem("6 times 7?")).answer == "42"
    assert "42" in lm.requests[1].results[0][1]


def chat_rollouts():
    for record in read_jsonl(RECORDED / "tool_calls/gpt-4.1-mini_chat.jsonl"):
        replies = [
            completion(said["content"], "tool_calls", tool_calls=list(map(json.loads, said["tool_calls"])))
            if said.get("tool_calls")
            else said["content"]
            for said in record["completion"]
            if said["role"] == "assistant"
        ]
        outputs = [said["content"] for said in record["completion"] if said["role"] == "tool"]
        yield record["prompt"][-1]["content"], record["answer"], replies, outputs, record["reward"]


def responses_rollouts():
    for record in (r for path in sorted(RECORDED.glob("tool_calls/*_responses.jsonl")) for r in read_jsonl(path)):
        whole, turns, outputs = record["response"], [[]], []
        for item in whole["output"]:
            if item["type"] == "function_call_output":
                outputs.append(item["output"])
                turns += [[]] * bool(turns[-1])
            else:
                turns[-1].append(item)
        replies = [whole | {"status": "completed", "output": items} for items in turns]
        gold = record.get("expected_answer") or whole["expected_answer"]
        yield record["responses_create_params"]["input"][-1]["content"], gold, replies, outputs, record["reward"]


def printed(output):
    return json.loads(output)["stdout"] if output.startswith('{"stdout"') else re.sub(r"^Out\[\d+\]:", "", output)


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d*)?(?:e-?\d+)?", text)]


@needs_data
@protocols("chat", "responses", quick=[])
def test_recorded_rollouts_get_their_publishers_outputs_and_verdicts(project, endpoint):
    rollouts = list(chat_rollouts() if endpoint.api == "chat" else responses_rollouts())
    sent = [[] for _ in rollouts]

    def reply(request):
        sent[number := item_number(request)].append(request)
        recorded = rollouts[number][2][len(sent[number]) - 1]
        if endpoint.api == "chat":
            return recorded
        if not endpoint.stream:
            return Raw(body=recorded)
        streamed = completion("")
        streamed.change = lambda _: response_events(recorded)
        return streamed

    rows = replay(project, [rollout[:3] for rollout in rollouts], TOOL, "dataset.grader=math", reply=reply)
    assert [row["calls"] for row in rows] == [len(rollout[2]) for rollout in rollouts]
    # One publisher's reader lost a closing brace.
    differing = [row["answer"] for row, rollout in zip(rows, rollouts, strict=True) if row["score"] != rollout[4]]
    assert differing == ([] if endpoint.api == "chat" else ["\\sqrt{2}"])
    pairs = [
        (numbers(theirs), numbers(ours))
        for rollout, requests in zip(rollouts, sent, strict=True)
        for theirs, (_, ours) in zip(map(printed, rollout[3]), requests[-1].results, strict=True)
        if theirs and "Traceback" not in theirs
    ]
    same = sum(theirs == pytest.approx(ours, abs=1e-9) for theirs, ours in pairs)
    print(len(rows), "rollouts,", sum(len(rollout[3]) for rollout in rollouts), "calls;", same, "of", len(pairs))
    assert same == len(pairs) >= 15
