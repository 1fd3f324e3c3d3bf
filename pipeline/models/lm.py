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

from thinkrun.modules.messages import carrying, chat_messages, reply_and_thinking
from thinkrun.modules.steps import current_stage

from ..errors import BadSetting, Halt, ProviderError
from ..storage import digest
from .bills import most_input_tokens
from .client import ModelClient
from .completion import WINDOW_FULL, Body, Completion, WindowError
from .environment import filled
from .settings import ModelSettings

_STAGE_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "stop", "frequency_penalty", "presence_penalty")


class MeteredLM(dspy.BaseLM):
    """Copies, such as those that voting makes, share the count of requests and all that is noted of them.

    Attributes:
        question: The key of the problem that its calls are about, if they are about one.
        stage: Set on a copy whose calls all count as that stage's.
        outages: Failures that were not the method's. They are kept even if the strategy swallows the exception.
        window_was_full: Set once a prompt did not fit the model's context, or a reply ran into its end.
    """

    def __init__(self, client: ModelClient, seed: int, question: str | None = None) -> None:
        super().__init__(client.stage_models.model.name, engine=self, cache=False, num_retries=0)
        self._client, self._seed = client, seed
        self.question = question
        self.stage: str | None = None
        self._sent: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._has_replied, self.window_was_full = threading.Event(), threading.Event()
        self.outages: list[Exception] = []

    @property
    def instructions_in(self) -> str:
        return self._client.stage_models.of(self.stage or current_stage()).instructions

    @property
    def paid(self) -> float | None:
        """Dollars spent so far, over all restarts. None if the model has no price."""
        return self._client.account().paid

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self.copy()

    def __call__(self, prompt: Request | str, *, rollout_id: Any = None, cache: Any = None, **options: Any) -> Any:
        sample = self.kwargs.get("rollout_id") if rollout_id is None else rollout_id
        if isinstance(prompt, Request):
            return self.complete(prompt, sample)
        return [reply_and_thinking(self.complete(build_request(self, prompt, options), sample))[0]]

    async def acall(self, prompt: Request | str, **options: Any) -> Any:
        return await asyncio.to_thread(self, prompt, **options)

    @with_callbacks  # type: ignore[untyped-decorator]
    def complete(self, prompt: Request, sample: Any = None) -> Response:
        settings = self._client.stage_models.of(stage := self.stage or current_stage())
        body = _body(prompt, settings)
        with self._counting:
            repeat = self._sent[request := digest([body, sample, settings.name])]
            self._sent[request] += 1
        try:
            completion, was_cached = self._client.complete(stage, body, [self._seed, sample, repeat], self.question)
        except (Halt, ProviderError, OSError) as outage:
            self.outages.append(outage)
            raise
        except ContextWindowExceededError as overflow:
            if isinstance(overflow, WindowError) and (halt := self._lack_of_room(overflow, body)):
                self.outages.append(halt)
                raise halt from overflow
            self.window_was_full.set()
            raise
        self._has_replied.set()
        if completion.ending == WINDOW_FULL:
            self.window_was_full.set()
        return _response(settings, completion, was_cached)

    def _lack_of_room(self, overflow: WindowError, body: Body) -> Halt | None:
        """If `max_tokens` is what does not fit. A loop whose prompts have outgrown it would fill any window."""
        is_first = not self._has_replied.is_set()
        prompt = overflow.prompt or (most_input_tokens(body) if is_first else None)
        if not (overflow.window and prompt and prompt < overflow.window and (is_first or prompt < body["max_tokens"])):
            return None
        return BadSetting(
            f"The prompt fits the context of {overflow.window:,} tokens, but not with model.max_tokens="
            f"{body['max_tokens']} on top. Lower that, or give the server a longer context. {overflow}"
        )


def _body(request: Request, settings: ModelSettings) -> Body:
    config = request.config
    if config.response_format or config.reasoning:
        raise ValueError("Replies are plain text or tool calls: a stage cannot set response_format or reasoning.")
    chosen = {name: value for name in _STAGE_SETTINGS if (value := getattr(config, name)) not in (None, ())}
    # A model with fixed sampling already samples.
    if "temperature" in settings.unsupported:
        chosen.pop("temperature", None)
    if request.tools:
        declared = [
            {name: getattr(tool, name) for name in ("name", "description", "parameters")} for tool in request.tools
        ]
        chosen["tools"] = [{"type": "function", "function": function} for function in declared]
    if config.tool_choice:
        chosen["tool_choice"] = config.tool_choice.mode
    extra = {**filled(settings.extra_body), **(config.extensions or {})}
    return {**settings.sampling(), **extra, **chosen, "messages": chat_messages(request)}


def _response(settings: ModelSettings, completion: Completion, was_cached: bool) -> Response:
    thinking = [ThinkingPart(completion.thinking)] if completion.thinking else []
    calls = [ToolCallPart(call.id, call.name, call.arguments) for call in completion.tool_calls]
    read, written = completion.tokens or (None, None)
    # Some routers count reasoning with another tokenizer than the output that holds it.
    reasoning = completion.reasoning_tokens and written and min(completion.reasoning_tokens, written)
    charge = completion.usage(settings).charge
    return Response(
        id=None,
        model=settings.name,
        message=carrying(Message.assistant([*thinking, TextPart(completion.text), *calls]), completion.state),
        finish_reason=completion.finish_reason,
        usage=Usage(
            input_tokens=read,
            output_tokens=written,
            reasoning_tokens=reasoning,
            cache_read_tokens=completion.cached_tokens or None,
            cache_write_tokens=completion.cache_write_tokens or None,
        ),
        provider_data={
            "thinkrun": {
                "cached": was_cached,
                "seconds": completion.seconds,
                "charge": charge and dict(charge),
                "refusal_category": completion.refusal_category,
            }
        },
    )
