"""What one server says to OpenAI's client, and to requests that no client should send."""

import base64
import io
import json
import random
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import PIL.Image
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from tests.support.endpoint import Endpoint, completion, error
from tests.support.manual import examples
from tests.support.project import PRICED, ROOT, python
from tests.support.served import served, wait_until

pytestmark = pytest.mark.xdist_group("serve")

BOTH = f"Six sevens.\n{python('answer = 6 * 7')}\nVerdict: accept\nSo \\boxed{{42}}"
OWN = """
import sys
from thinkrun.modules import CoT

class Own(CoT):
    def forward(self, problem):
        if "exit" in problem.text:
            sys.exit(3)
        return super().forward(problem) if "crash" not in problem.text else 1 / 0
"""
WORKERS, QUEUE = 3, 4


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "mine/strategy").mkdir(parents=True)
    (folder / "mine/strategy/own.yaml").write_text("_target_: own.Own")
    (folder / "mine/own.py").write_text(OWN)
    with Endpoint() as model:
        keys = [*model.overrides, *PRICED, "max_cost=null", "model.retries=0", f"workers={WORKERS}"]
        keys += [
            "stages.merge.name=large",
            "strategy=cot,pot,iipc,pips,own,self_consistency",
            "budget.k=1,2",
            "switch.rule=always_code",
            "--config-dir",
            "mine",
        ]
        with served(folder, *keys, "--queue", str(QUEUE)) as server:
            server.model = model
            yield server


@pytest.fixture
def server(running):
    running.model.reply = BOTH
    running.model.requests.clear()
    return running


@pytest.fixture
def gate(server):
    """The model answers nothing that holds "slow" until this is set."""
    opened = threading.Event()
    server.model.reply = lambda request: ("slow" not in request.text or opened.wait(60)) and BOTH
    yield opened
    opened.set()


def fresh(text="What is 6 * 7?"):
    """A question that the cache cannot answer."""
    return f"{text} ({uuid.uuid4().hex})"


def body(content, **more):
    return {"model": "cot", "messages": [{"role": "user", "content": content}], **more}


def post(server, content, **options):
    sent = content if isinstance(content, bytes) else json.dumps(content)
    return httpx.post(f"{server.url}/chat/completions", content=sent, timeout=60, **options)


def file(**fields):
    return [{"type": "text", "text": "Why?"}, {"type": "file", "file": fields}]


def image(url):
    return [{"type": "text", "text": fresh()}, {"type": "image_url", "image_url": {"url": url}}]


def opened(server, content, length=None):
    """A connection on which a request has been sent."""
    connection, sent = socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), 60), json.dumps(content)
    head = f"POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length or len(sent)}"
    connection.sendall(f"{head}\r\n\r\n{sent}".encode())
    return connection


def test_each_strategy_is_a_model_named_by_what_tells_it_apart(server):
    names = [model.id for model in server.client.models.list()]
    assert names == ["cot", "pot", "iipc", "pips/budget.k=1", "pips/budget.k=2", "own", "self_consistency"]
    assert server.client.models.retrieve("pips/budget.k=2").owned_by == "thinkrun"
    with pytest.raises(openai.NotFoundError, match="one of: cot, pot"):
        server.ask("Why?", "gpt-6-luna")


def test_the_reply_has_the_working_the_bare_answer_and_the_usage_of_all_calls(server):
    reply = post(server, body(question := fresh(), model="iipc", temperature=1, max_tokens=5)).json()
    [choice], usage = ChatCompletion.model_validate(reply).choices, reply["usage"]
    assert (choice.message.answer, choice.finish_reason) == ("42", "stop")
    assert choice.message.content.startswith(python("answer = 6 * 7") + "\n\nSix sevens.")
    assert choice.message.content.endswith("\\boxed{42}\n\nAnswer: 42")
    assert [usage[key] for key in ("calls", "prompt_tokens", "completion_tokens", "total_tokens")] == [5, 500, 50, 550]
    assert usage["cost"] == pytest.approx(1)
    first, *_, last = server.model.requests
    assert (first.texts[-1], first["temperature"], first["max_tokens"], last["model"]) == (question, 0, 4096, "large")


def test_the_manuals_client(server, capsys):
    [client] = (example.text for example in examples(ROOT / "docs/serving.md") if example.kind == "python")
    exec(client.replace("http://127.0.0.1:8800/v1", server.url), {})
    assert capsys.readouterr().out.endswith("\nAnswer: 42\n42\n")


def test_a_function_is_shown_with_its_input(server):
    symbols, function = '```json\n{"n": 6}\n```', python("def solve(symbols):\n    return symbols['n'] * 7")
    server.model.reply = f"{symbols}\n{function}\nVerdict: pass"
    content = server.ask(fresh(), "pips/budget.k=1").choices[0].message.content
    assert content == f"{symbols}\n\n{function}\n\nAnswer: 42"


def test_a_program_that_was_overruled_is_not_shown(server):
    server.model.reply = lambda request: "No: \\boxed{41}" if request["model"] == "large" else BOTH
    assert server.ask(fresh(), "iipc").choices[0].message.content == "No: \\boxed{41}\n\nAnswer: 41"


def test_a_reply_without_an_answer_offers_none_to_a_scorer(server):
    server.model.reply = completion("First 42, and then", "length", usage=None)
    reply = server.ask(fresh())
    [choice] = reply.choices
    assert (choice.message.content, choice.message.answer) == ("No answer: truncated", None)
    assert (choice.message.failure, choice.finish_reason, reply.usage) == ("truncated", "length", None)


def test_tools_that_are_only_offered_are_ignored(server):
    tools = [{"type": "function", "function": {"name": "search", "parameters": {}}}]
    assert server.answer(fresh(), tools=tools) == "42"
    assert server.answer(fresh(), tools=tools, tool_choice="auto") == "42"


def test_a_client_can_ask_for_a_new_sample_or_that_none_be_kept(server):
    question = fresh()
    server.answer(question)
    server.model.reply = "\\boxed{43}"
    assert server.answer(question) == "42"
    assert server.answer(question, extra_headers={"Cache-Control": "no-cache"}) == "43"
    assert (server.answer(question), len(server.model.requests)) == ("43", 2)
    private = fresh()
    server.answer(private, extra_headers={"Cache-Control": "no-store"})
    server.answer(private)
    assert len(server.model.requests) == 4


def test_a_question_is_paid_for_once_unless_it_has_another_seed(server):
    question = fresh()
    assert [server.answer(question, **options) for options in ({}, {}, {"seed": 0}, {"seed": 1})] == ["42"] * 4
    assert len(server.model.requests) == 2


def test_earlier_turns_and_their_images_are_context(server):
    PIL.Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    messages = [{"role": "system", "content": "Use metres."}, {"role": "user", "content": (first := image(url))}]
    messages += [server.ask(messages).choices[0].message, {"role": "user", "content": "And twice that?"}]
    assert server.answer(messages) == "42"
    sent = server.model.requests[-1]
    assert sent.images == [url]
    assert sent.texts[-1] == (
        f"Use metres.\n\nThe conversation so far, as context:\n\nUser: {first[0]['text']}\n\n"
        f"Assistant: {BOTH}\n\nAnswer: 42\n\nThe question to answer now:\n\nAnd twice that?"
    )


def test_a_stream_is_kept_alive_and_adds_up_to_the_whole_reply(server, gate):
    asked = body(question := fresh("slow"), stream=True, stream_options={"include_usage": True})
    with httpx.stream("POST", f"{server.url}/chat/completions", json=asked, timeout=60) as response:
        lines = filter(None, response.iter_lines())
        opening, beat = next(lines), next(lines)
        gate.set()
        *events, end = [opening, *(line for line in lines if line != beat)]
    assert (beat[0], end) == (":", "data: [DONE]")
    chunks = [ChatCompletionChunk.model_validate_json(event.removeprefix("data: ")) for event in events]
    assert (len({chunk.id for chunk in chunks}), chunks[-1].usage.total_tokens) == (1, 110)
    with server.client.chat.completions.stream(**body(question)) as stream:
        [streamed], [whole] = stream.get_final_completion().choices, server.ask(question).choices
    assert (streamed.message.content, streamed.message.answer) == (whole.message.content, "42")
    assert streamed.finish_reason == "stop"


def test_a_failure_after_a_stream_has_begun_is_an_error_in_it(server, gate):
    server.model.reply = lambda _: gate.wait(60) and error(500, "down")
    stream = server.ask(fresh(), stream=True)
    gate.set()
    with pytest.raises(openai.APIError, match="answered 500"):
        list(stream)


@pytest.mark.parametrize("stream", [False, True])
def test_no_call_is_made_for_a_client_that_has_left(server, gate, stream):
    with opened(server, body(question := fresh("slow"), model="iipc", stream=stream)) as connection:
        wait_until(lambda: server.model.requests)
        assert not stream or connection.recv(12) == b"HTTP/1.1 200"
    assert server.answer(fresh()) == "42"
    gate.set()
    # Another request goes through all five stages meanwhile.
    assert server.answer(fresh(), "iipc") == "42"
    assert sum(question in request.text for request in server.model.requests) == 1
    assert server.answer(question, "iipc") == "42"
    assert sum(question in request.text for request in server.model.requests) == 5


def test_the_queue_is_bounded_and_those_who_leave_it_are_never_started(server, gate):
    with ThreadPoolExecutor(WORKERS + QUEUE) as clients:
        answers = [clients.submit(server.answer, fresh("slow")) for _ in range(WORKERS)]
        wait_until(lambda: len(server.model.requests) == WORKERS)
        waiting = [opened(server, body(fresh("left"))) for _ in range(QUEUE)]
        wait_until(lambda: post(server, b"").status_code == 429)
        with pytest.raises(openai.RateLimitError) as refused:
            server.ask(fresh())
        assert (refused.value.code, refused.value.response.headers["retry-after"]) == ("queue_full", "1")
        assert len(server.client.models.list().data) == 7
        for connection in waiting:
            connection.close()
        wait_until(lambda: post(server, b"").status_code == 400)
        answers.append(clients.submit(server.answer, fresh()))
        gate.set()
    assert [answer.result() for answer in answers] == ["42"] * (WORKERS + 1)
    assert not any("left" in request.text for request in server.model.requests)


@pytest.mark.parametrize(
    ("sent", "status", "message"),
    [
        (b"{", 400, "Invalid JSON"),
        (b"[" * 100_000, 400, "Invalid JSON"),
        (b'{"messages": [{"role": "user", "content": "\\ud800"}]}', 400, "Invalid JSON"),
        ({"model": "cot"}, 400, "messages: Field required"),
        (body("Why?", model=None), 404, "model must be one of"),
        (body(" "), 400, "a question in the role user"),
        (body("", messages=[{"role": "system", "content": "Why?"}]), 400, "a question in the role user"),
        (body("", messages=[{"role": "tool", "content": "4"}]), 400, "messages.0.role"),
        (body([{"type": "input_audio"}]), 400, "'text', 'image_url' or 'file'"),
        (body(file(file_id="file-1")), 400, "keeps no files"),
        (body(file(file_data="YQ==")), 400, "a filename"),
        (body(file(filename="..", file_data="YQ==")), 400, "a filename"),
        (body(file(filename="t.csv", file_data="a,b")), 400, "not valid base64"),
        (body(file(filename="t.csv", file_data="/w==")), 400, "t.csv is not UTF-8"),
        (body(file(filename="t.xlsx", file_data="YQ==")), 400, "Cannot open t.xlsx"),
        (body([*file(filename="t", file_data="YQ=="), *file(filename="a/t", file_data="Yg==")]), 400, "Two files"),
        (body("Why?", n=2), 400, "Leave out n"),
        (body("Why?", tools=[{"type": "function"}], tool_choice="required"), 400, "Leave out tool_choice"),
        (body("Why?", response_format={"type": "json_object"}), 400, "Leave out response_format"),
        (body(image("http://127.0.0.1:1/dot.png")), 400, "fetches nothing"),
        (body(image("dot.png")), 400, "fetches nothing"),
        (body(image("data:image/png;base64,AAAA")), 400, "PNG, JPEG"),
        (body(image("data:image/png;base64,é")), 400, "not valid base64"),
        (body("x" * 2_000_001), 413, "2,000,000 characters"),
        (b"[" + b"[]," * 2_000_000, 413, "values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_why_and_costs_nothing(server, sent, status, message):
    response = post(server, sent)
    assert (response.status_code, response.json()["error"]["type"]) == (status, "invalid_request_error")
    assert (message in response.json()["error"]["message"], server.model.requests) == (True, [])


def test_no_change_to_a_request_gets_more_than_a_refusal(server):
    draw, odd = random.Random(0), [None, True, -1, 1e400, 10**30, "", "\x00", [], {}, [None], [[]], {"type": "text"}]
    statuses = set()
    with httpx.Client(timeout=60) as client:
        for _ in range(150):
            sent = body([{"type": "text", "text": "Why?"}], stream=False, stream_options={}, seed=0, n=1, tools=[])
            place = draw.choice([sent, sent["messages"][0], sent["messages"][0]["content"][0]])
            place[draw.choice(list(place))] = draw.choice(odd)
            statuses.add(client.post(f"{server.url}/chat/completions", content=json.dumps(sent)).status_code)
    assert statuses == {200, 400, 404}


def test_a_large_request_is_refused_before_it_has_arrived(server):
    with opened(server, body("Why?"), length=33 << 20) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    endless = (b" " * (1 << 20) for _ in range(40))
    assert "32 MB" in httpx.post(f"{server.url}/chat/completions", content=endless, timeout=60).text


@pytest.mark.parametrize(
    ("word", "reply", "status", "message"),
    [
        ("crash", BOTH, 500, "console"),
        ("exit", BOTH, 500, "console"),
        ("barred", error(403, "Not for this request"), 502, "Not for this request"),
        ("broke", error(402, "No credit"), 502, "top it up"),
        ("long", error(400, "This model's maximum context length is exceeded"), 400, "context_length_exceeded"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_a_request_that_fails_harms_none_in_flight_and_none_after(server, gate, word, reply, status, message):
    usual = server.model.reply
    server.model.reply = lambda request: reply if f"<{word}>" in request.text else usual(request)
    with ThreadPoolExecutor() as clients:
        beside = clients.submit(server.answer, fresh("slow"), "iipc")
        wait_until(lambda: server.model.requests)
        response = post(server, body(fresh(f"<{word}>"), model="own", stream=word == "crash"))
        gate.set()
    assert (response.status_code, message in response.text, "own.py" in response.text) == (status, True, False)
    assert (beside.result(), server.answer(fresh(), "own")) == ("42", "42")
    assert word != "crash" or "ZeroDivisionError" in server.log.read_text()


def test_half_a_character_from_the_model_reaches_the_client(server):
    server.model.reply = "\ud83d \\boxed{42}"
    assert server.answer(fresh()) == "42"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://example.com"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "example.com"}, 403),
        ({"origin": "http://localhost:3000", "host": "[::1]:80"}, 200),
    ],
)
def test_without_a_key_a_web_page_cannot_spend(server, headers, status):
    assert post(server, body(fresh()), headers=headers).status_code == status


def test_another_path_is_refused_in_the_same_form(server):
    with pytest.raises(openai.NotFoundError, match="POST /v1/chat/completions"):
        server.client.embeddings.create(model="cot", input="Why?")
