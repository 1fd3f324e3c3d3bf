"""Our requests and the test server's replies, held against the SDKs of OpenAI and Anthropic."""

import json
from functools import cache
from pkgutil import resolve_name

import PIL.Image
import pydantic
import pytest

from tests.support.api_replies import signature
from tests.support.endpoint import calling, completion
from tests.support.protocols import protocols
from tests.support.sdks import strict, whole

pytestmark = pytest.mark.slow

# The SDKs take seconds to import, which collecting the quick tests should not cost.
PARAMS = {
    "chat": "openai.types.chat.completion_create_params:CompletionCreateParams",
    "responses": "openai.types.responses.response_create_params:ResponseCreateParams",
    "anthropic": "anthropic.types.message_create_params:MessageCreateParams",
}
ASKED = [{"role": "user", "content": "3 + 4?"}]
THINKING = "I should add them, and then check."


@cache
def _adapter(api):
    return pydantic.TypeAdapter(resolve_name(PARAMS[api]))


def as_the_sdk_reads(api, request):
    """It drops any key that its types lack, so a sound request comes back equal."""
    return whole(_adapter(api).validate_python(dict(request)))


@protocols()
def test_requests_with_images_effort_tools_and_state_are_of_the_sdks_types(project, endpoint):
    PIL.Image.new("RGB", (2, 2)).save("dot.png")
    # OpenAI's own chat has no thinking to send back.
    thinking = {} if endpoint.api == "chat" else {"reasoning_content": THINKING}
    calls = calling("3 + 4", b"{oops", text="Let me see.", **thinking)
    endpoint.reply = lambda request: calls if "tools" in request else "```python\nprint(7)\n```"
    command = project.questions([{"question": "3 + 4?", "answer": "7", "image": "dot.png"}])
    command += ["-m", "strategy=python_tool,code_interpreter", "budget.turns=2", "model.temperature=null"]
    project.run(*command, "model.reasoning_effort=null,none,high", "model.max_tokens_field=max_completion_tokens")
    assert len(endpoint.requests) == 18
    for request in endpoint.requests:
        assert (as_the_sdk_reads(endpoint.api, request), "iVBORw0KGgo" in json.dumps(request)) == (request, True)
    assert sum('"high"' in json.dumps(request) for request in endpoint.requests) == 6

    sound = endpoint.requests[-1]
    assert as_the_sdk_reads(endpoint.api, sound | {"invented": 1}) != sound | {"invented": 1}
    with pytest.raises(pydantic.ValidationError):
        as_the_sdk_reads(endpoint.api, sound | {"tools": [{"function": "python"}]})


def by_openais_chat(url, stream):
    chat = strict("openai:OpenAI", url).chat.completions
    if stream:
        with chat.stream(model="mock", messages=ASKED) as events:
            list(events)
            reply = events.current_completion_snapshot
    else:
        reply = chat.create(model="mock", messages=ASKED)
    message = reply.choices[0].message
    calls = [json.loads(call.function.arguments) for call in message.tool_calls or ()]
    return message.content, calls, reply.usage.prompt_tokens, reply.usage.completion_tokens


def by_openais_responses(url, stream):
    responses = strict("openai:OpenAI", url).responses
    if stream:
        with responses.stream(model="mock", input=ASKED) as events:
            reply = list(events)[-1].response
    else:
        reply = responses.create(model="mock", input=ASKED)
    assert reply.output[0].encrypted_content == signature(THINKING)
    calls = [json.loads(item.arguments) for item in reply.output if item.type == "function_call"]
    return reply.output_text, calls, reply.usage.input_tokens, reply.usage.output_tokens


def by_anthropics(url, stream):
    messages = strict("anthropic:Anthropic", url[:-3]).messages
    if stream:
        with messages.stream(model="mock", messages=ASKED, max_tokens=9) as events:
            reply = events.get_final_message()
    else:
        reply = messages.create(model="mock", messages=ASKED, max_tokens=9)
    thought, said, *calls = reply.content
    assert (thought.thinking, thought.signature) == (THINKING, signature(THINKING))
    return said.text, [call.input for call in calls], reply.usage.input_tokens, reply.usage.output_tokens


@protocols()
def test_the_sdks_read_the_test_servers_replies_strictly(endpoint):
    read = {"chat": by_openais_chat, "responses": by_openais_responses, "anthropic": by_anthropics}[endpoint.api]
    text = "It is seven,\u2028or \\boxed{7}."
    programs = ["x = 3 + 4\nprint(x)", "x"]
    endpoint.reply = calling(*programs, text=text, reasoning_content=THINKING)
    assert read(endpoint.url, endpoint.stream) == (text, [{"code": code} for code in programs], 100, 10)
    for ending in ("stop", "length", "content_filter"):
        endpoint.reply = completion(text, ending, reasoning_content=THINKING)
        assert read(endpoint.url, endpoint.stream) == (text, [], 100, 10)
