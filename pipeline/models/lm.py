"""The model as a strategy sees it: a DSPy LM for one instance."""

import asyncio
import threading
from collections import Counter
from typing import Any

import dspy
from dspy.clients.requests import build_request
from dspy.lm15 import Message, Request, Response, TextPart, ThinkingPart, ToolCallPart, Usage
from dspy.utils.callback import with_callbacks
from dspy.utils.exceptions import ContextWindowExceededError

from thinkrun.modules.messages import chat_messages, reply_and_thinking, with_provider_state
from thinkrun.modules.steps import CallDetails, current_stage

from ..errors import BadSetting, Halt, ProviderError
from ..storage import digest
from .batches.deferral import Deferred, current_deferral
from .bills import most_input_tokens
from .cache import KeyedCompletion
from .client import ModelClient
from .completion import WINDOW_FULL, Body, Completion, WindowError
from .environment import filled
from .settings import ModelSettings

# A stage may set these for its own calls.
_STAGE_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "stop", "frequency_penalty", "presence_penalty")


class MeteredLM(dspy.BaseLM):
    """A DSPy LM that sends the calls of one instance through a run's model client.

    Copies, such as those that voting makes, share the count of requests and all that is noted of them.

    Attributes:
        client: The way to the run's models.
        seed: The run's seed, which tells its samples from those of other runs.
        question: The key of the problem that its calls are about, if they are about one.
        stage: Set on a copy whose calls all count as that stage's.
        outages: Failures that were not the method's. They are kept even if the strategy swallows the exception.
        window_was_full: Set once a prompt did not fit the model's context, or a reply ran into its end.
    """

    def __init__(self, client: ModelClient, seed: int, question: str | None = None) -> None:
        super().__init__(client.stage_models.model.name, engine=self, cache=False, num_retries=0)
        self.client = client
        self.seed = seed
        self._times_sent: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._has_replied = threading.Event()
        # Taken here, since a strategy's own threads may not carry the context.
        self._deferral = current_deferral.get()
        self.question = question
        self.stage: str | None = None
        self.outages: list[BaseException] = []
        self.window_was_full = threading.Event()

    @property
    def instructions_in(self) -> str:
        """The role of the message in which the current stage's model takes instructions: `system` or `user`."""
        return self.client.stage_models.of(self.stage or current_stage()).instructions

    @property
    def paid(self) -> float | None:
        """The dollars that the run has spent so far, over all restarts. None if the model has no price."""
        return self.client.account().paid

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self.copy()

    def __call__(self, prompt: Request | str, *, rollout_id: Any = None, cache: Any = None, **options: Any) -> Any:
        """Answers a request with a response, or a text with a list of one text, as DSPy's own LMs do."""
        sample = self.kwargs.get("rollout_id") if rollout_id is None else rollout_id
        if isinstance(prompt, Request):
            return self.complete(prompt, sample)
        response = self.complete(build_request(self, prompt, options), sample)
        reply, _ = reply_and_thinking(response)
        return [reply]

    async def acall(self, prompt: Request | str, **options: Any) -> Any:
        return await asyncio.to_thread(self, prompt, **options)

    @with_callbacks  # type: ignore[untyped-decorator]
    def complete(self, prompt: Request, sample: Any = None) -> Response:
        """Makes one call to the current stage's model. `sample` tells apart the rollouts of one request."""
        stage = self.stage or current_stage()
        settings = self.client.stage_models.of(stage)
        body = _request_body(prompt, settings)
        draw = [self.seed, sample, self._count_repeat(body, sample, settings)]
        try:
            reply = self.client.complete(stage, body, draw, self.question, self._deferral)
        except (Halt, ProviderError, OSError, Deferred) as outage:
            self.outages.append(outage)
            raise
        except ContextWindowExceededError as overflow:
            if isinstance(overflow, WindowError) and self._is_due_to_max_tokens(overflow, body):
                stop_error = _max_tokens_error(overflow, body)
                self.outages.append(stop_error)
                raise stop_error from overflow
            self.window_was_full.set()
            raise
        self._has_replied.set()
        if reply.completion.ending == WINDOW_FULL:
            self.window_was_full.set()
        return _dspy_response(reply, settings)

    def _count_repeat(self, body: Body, sample: Any, settings: ModelSettings) -> int:
        """Returns how often this request was sent before, so that each repeat gets a reply of its own."""
        with self._counting:
            request_key = digest([body, sample, settings.name])
            earlier = self._times_sent[request_key]
            self._times_sent[request_key] += 1
        return earlier

    def _is_due_to_max_tokens(self, overflow: WindowError, body: Body) -> bool:
        """Returns whether the prompt would fit the window, and `max_tokens` is what is too large."""
        is_first_call = not self._has_replied.is_set()
        prompt_tokens = overflow.prompt
        if not prompt_tokens and is_first_call:
            prompt_tokens = most_input_tokens(body)
        if not (overflow.window and prompt_tokens) or prompt_tokens >= overflow.window:
            return False
        # A loop whose prompts have outgrown `max_tokens` would fill any window.
        return is_first_call or prompt_tokens < body["max_tokens"]


def _max_tokens_error(overflow: WindowError, body: Body) -> BadSetting:
    return BadSetting(
        f"The prompt fits the context of {overflow.window:,} tokens, but not with model.max_tokens="
        f"{body['max_tokens']} on top. Lower that, or give the server a longer context. {overflow}"
    )


def _request_body(request: Request, settings: ModelSettings) -> Body:
    """Returns the request in chat-completions form. What the stage has set goes over the model's settings."""
    stage_options = _stage_options(request, settings)
    extra_options = {**filled(settings.extra_body), **(request.config.extensions or {})}
    return {**settings.sampling(), **extra_options, **stage_options, "messages": chat_messages(request)}


def _stage_options(request: Request, settings: ModelSettings) -> Body:
    """Returns the sampling settings and the tools that the stage has given for this call."""
    config = request.config
    if config.response_format or config.reasoning:
        raise ValueError("Replies are plain text or tool calls: a stage cannot set response_format or reasoning.")
    options: Body = {}
    for name in _STAGE_SETTINGS:
        value = getattr(config, name)
        if value not in (None, ()):
            options[name] = value
    # A model with fixed sampling already samples.
    if "temperature" in settings.unsupported:
        options.pop("temperature", None)
    if request.tools:
        options["tools"] = [_chat_tool(tool) for tool in request.tools]
    if config.tool_choice:
        options["tool_choice"] = config.tool_choice.mode
    return options


def _chat_tool(tool: Any) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _dspy_response(reply: KeyedCompletion, settings: ModelSettings) -> Response:
    completion = reply.completion
    thinking = [ThinkingPart(completion.thinking)] if completion.thinking else []
    calls = [ToolCallPart(call.id, call.name, call.arguments) for call in completion.tool_calls]
    message = Message.assistant([*thinking, TextPart(completion.text), *calls])
    charge = completion.usage(settings).charge
    details = CallDetails(
        cached=reply.was_cached,
        batched=completion.batched,
        seconds=completion.seconds,
        charge=dict(charge) if charge else None,
        refusal_category=completion.refusal_category,
        cache_key=reply.cache_key,
    )
    return Response(
        id=None,
        model=settings.name,
        message=with_provider_state(message, completion.state),
        finish_reason=completion.finish_reason,
        usage=_dspy_usage(completion),
        provider_data={"thinkrun": details},
    )


def _dspy_usage(completion: Completion) -> Usage:
    input_tokens, output_tokens = completion.tokens or (None, None)
    reasoning_tokens = completion.reasoning_tokens
    if reasoning_tokens:
        # Some routers count reasoning with another tokenizer than the output that holds it.
        reasoning_tokens = None if output_tokens is None else min(reasoning_tokens, output_tokens)
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        reasoning_tokens=reasoning_tokens,
        cache_read_tokens=completion.cached_tokens or None,
        cache_write_tokens=completion.cache_write_tokens or None,
    )
