"""The model as a strategy sees it: a DSPy LM for one instance."""

import asyncio
import threading
from collections import Counter
from typing import Any

import dspy
from dspy.clients.requests import build_request
from dspy.lm15 import Message, Request, Response, TextPart, ThinkingPart, Usage
from dspy.utils.callback import with_callbacks

from thinkrun.modules.messages import chat_messages, reply_and_thinking

from ..errors import Halt, ProviderError
from ..storage import digest
from .client import Client
from .completion import Body, Completion

_STAGE_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "stop", "frequency_penalty", "presence_penalty")


class MeteredLM(dspy.BaseLM):
    """Copies, such as those that voting makes, share the count of requests and the list of outages.

    Attributes:
        outages: Failures that were not the method's. They are kept even if the strategy swallows the exception.
    """

    def __init__(self, client: Client, seed: int) -> None:
        super().__init__(client.settings.name, engine=self, cache=False, num_retries=0)
        self._client, self._seed = client, seed
        self._sent: Counter[str] = Counter()
        self._counting = threading.Lock()
        self.outages: list[Exception] = []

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
        body = self._body(prompt)
        with self._counting:
            repeat = self._sent[request := digest([body, sample])]
            self._sent[request] += 1
        try:
            completion, was_cached = self._client.complete(body, [self._seed, sample, repeat])
        except (Halt, ProviderError, OSError) as outage:
            self.outages.append(outage)
            raise
        return _response(self.model, completion, was_cached)

    def _body(self, request: Request) -> Body:
        settings, config = self._client.settings, request.config
        if request.tools or config.response_format or config.reasoning:
            raise ValueError("Replies are plain text: a stage cannot set tools, response_format or reasoning.")
        chosen = {name: value for name in _STAGE_SETTINGS if (value := getattr(config, name)) not in (None, ())}
        # A model with fixed sampling, such as o4-mini, already samples.
        if "temperature" in settings.unsupported:
            chosen.pop("temperature", None)
        extra = {**settings.extra_body, **(config.extensions or {})}
        return {**settings.sampling(), **extra, **chosen, "messages": chat_messages(request)}


def _response(model: str, completion: Completion, was_cached: bool) -> Response:
    thinking = [ThinkingPart(completion.thinking)] if completion.thinking else []
    return Response(
        id=None,
        model=model,
        message=Message.assistant([*thinking, TextPart(completion.text)]),
        finish_reason=completion.finish_reason,
        usage=Usage(
            input_tokens=completion.input_tokens,
            output_tokens=completion.output_tokens,
            reasoning_tokens=completion.reasoning_tokens,
        ),
        provider_data={"thinkrun": {"cached": was_cached, "seconds": completion.seconds}},
    )
