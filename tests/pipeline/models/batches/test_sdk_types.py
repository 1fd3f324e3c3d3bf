"""Our batches and the test server's responses, held against the SDKs of OpenAI and Anthropic."""

import json
from pkgutil import resolve_name

import pydantic
import pytest

from tests.support.batches import NEVER_LIVE, number_in, on, solving
from tests.support.endpoint import error
from tests.support.sdks import strict, whole
from tests.support.skills import numbered

# The SDKs take seconds to import, which collecting the quick tests should not cost.
BODIES = {
    "chat": "openai.types.chat.completion_create_params:CompletionCreateParamsNonStreaming",
    "responses": "openai.types.responses.response_create_params:ResponseCreateParamsNonStreaming",
}
REPLIES = {"chat": "openai.types.chat:ChatCompletion", "responses": "openai.types.responses:Response"}
ORDER = "openai.types.batch_create_params:BatchCreateParams"
ANTHROPICS_ORDER = "anthropic.types.messages.batch_create_params:BatchCreateParams"


def is_of(type_name, value):
    """The SDK's types drop any key that they lack, so a sound value comes back equal."""
    adapter = pydantic.TypeAdapter(resolve_name(type_name))
    return whole(adapter.validate_python(value)) == value


@pytest.fixture
def batches(project, endpoint):
    """Those of a tool's loop. The first has a reply, an error and a request that expired, and none is deleted."""
    endpoint.reply = lambda request: error(400, "No") if number_in(request) == 1 else solving(request)
    endpoint.handle = lambda batch: batch.run(None if endpoint.batched else 3).end("expired")
    endpoint.before = lambda step: error(403, "Keep it") if step == "delete" else None
    sampling = ["model.reasoning_effort=high", "model.temperature=null"]
    project.run(*numbered(project, 4), "strategy=python_tool", *sampling, *NEVER_LIVE, status=1)
    assert len(endpoint.batches) > 2
    return endpoint.batches


@on("chat", "responses")
def test_openais_sdk_accepts_what_is_sent_and_reads_what_comes_back(endpoint, batches):
    for batch in batches:
        assert is_of(ORDER, batch.order)
        for item in batch.items:
            assert (item.keys(), item["method"]) == ({"custom_id", "method", "url", "body"}, "POST")
            assert is_of(BODIES[endpoint.api], item["body"])
    assert not is_of(BODIES[endpoint.api], item["body"] | {"invented": 1})
    with pytest.raises(pydantic.ValidationError):
        is_of(BODIES[endpoint.api], item["body"] | {"stream": True})

    client = strict("openai:OpenAI", endpoint.url)
    listed = list(client.batches.list())
    assert [batch.id for batch in listed] == [batch.id for batch in reversed(batches)]
    first = client.batches.retrieve(listed[-1].id)
    assert client.files.list(purpose="batch").data[0].id == first.input_file_id
    lines = client.files.content(first.output_file_id).text.strip().split("\n")
    replies = [
        resolve_name(REPLIES[endpoint.api]).model_validate(json.loads(line)["response"]["body"]) for line in lines
    ]
    assert len(replies) == first.request_counts.completed > 0

    # The SDK's own calls are understood, so ours go to the same places.
    endpoint.before = lambda step: None
    endpoint.hold()
    file = client.files.create(file=("a.jsonl", json.dumps(item).encode()), purpose="batch")
    started = client.batches.create(input_file_id=file.id, endpoint=item["url"], completion_window="24h")
    assert (client.batches.cancel(started.id).status, client.files.delete(file.id).deleted) == ("cancelling", True)


@on("anthropic")
def test_anthropics_sdk_accepts_what_is_sent_and_reads_what_comes_back(endpoint, batches):
    assert all(is_of(ANTHROPICS_ORDER, {"requests": batch.items}) for batch in batches)
    assert not is_of(ANTHROPICS_ORDER, {"requests": [batches[0].items[0] | {"invented": 1}]})

    client = strict("anthropic:Anthropic", endpoint.url.removesuffix("/v1")).messages.batches
    assert [batch.id for batch in client.list()] == [batch.id for batch in reversed(batches)]
    result_type = resolve_name("anthropic.types.messages:MessageBatchIndividualResponse")
    lines = batches[0].anthropic_results().strip().split("\n")
    kinds = {result_type.model_validate_json(line).result.type for line in lines}
    assert kinds == {line.result.type for line in client.results(batches[0].id)} == {"succeeded", "errored", "expired"}

    endpoint.before = lambda step: None
    endpoint.hold()
    started = client.create(requests=batches[0].items)
    assert (client.cancel(started.id).processing_status, client.delete(started.id).id) == ("canceling", started.id)
