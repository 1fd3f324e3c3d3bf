"""A Hugging Face model in this process. Requests that arrive together are generated as one batch."""

import json
import queue
import threading
import weakref
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from dspy.utils.exceptions import ContextWindowExceededError

from thinkrun.modules.answers.thinking import split_thinking

from ..errors import BadSetting, Halt, SetupError
from .completion import Body, Completion, ToolCall
from .faults import no_tools_message
from .generation import Generator, NoToolsError, Prompt, PromptTooLongError
from .settings import ModelSettings
from .written_calls import split_calls

_GATHER_SECONDS = 0.05  # how long a batch waits for one more request


@dataclass
class _QueuedRequest:
    """A request that waits for its reply."""

    body: Body
    seed: int
    reply: Future[Completion] = field(default_factory=Future)


class LocalModel:
    """An engine that holds a model's weights, which it loads when it is made."""

    def __init__(self, settings: ModelSettings) -> None:
        try:
            self._generator = Generator(settings.name, settings.revision, settings.device, settings.dtype)
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            cause = str(error).strip().partition("\n")[0]
            remedy = "model.name takes the Hugging Face id or the folder of a chat model"
            raise SetupError(f"Cannot load {settings.name}; {remedy}. {cause}") from error
        self._settings = settings
        self._queue: queue.SimpleQueue[_QueuedRequest] = queue.SimpleQueue()
        self._generating = threading.Lock()
        weakref.finalize(self, _stop_generating, self._generator, self._generating)

    def complete(self, body: Body, seed: int) -> Completion:
        """Queues a request, and returns its reply once some batch has generated it."""
        request = _QueuedRequest(body, seed)
        self._queue.put(request)
        # Whichever caller gets the lock generates for all who wait, so no thread outlives the run.
        while not request.reply.done():
            if self._generating.acquire(timeout=_GATHER_SECONDS):
                try:
                    if not request.reply.done():
                        self._answer_batch(self._gather_batch())
                finally:
                    self._generating.release()
        return _with_tool_calls(request.reply.result(), body)

    def _gather_batch(self) -> list[_QueuedRequest]:
        batch: list[_QueuedRequest] = []
        while len(batch) < self._settings.batch_size:
            try:
                batch.append(self._queue.get(timeout=_GATHER_SECONDS))
            except queue.Empty:
                break
        return batch

    def _answer_batch(self, batch: list[_QueuedRequest]) -> None:
        """Gives each request its reply or its error. Only those with the same options are generated together."""
        groups: dict[str, list[tuple[_QueuedRequest, Prompt]]] = {}
        for request in batch:
            try:
                prompt = self._generator.prepare(request.body, request.seed)
                options_key = json.dumps(prompt.options, sort_keys=True)
                groups.setdefault(options_key, []).append((request, prompt))
            except PromptTooLongError as error:
                request.reply.set_exception(ContextWindowExceededError(message=str(error)))
            except NoToolsError as error:
                request.reply.set_exception(BadSetting(no_tools_message(self._settings, str(error))))
            except Exception as error:
                request.reply.set_exception(BadSetting(f"The model's chat template refused the prompt: {error}"))
        for group in groups.values():
            self._answer_group(group)

    def _answer_group(self, group: list[tuple[_QueuedRequest, Prompt]]) -> None:
        requests = [request for request, _ in group]
        prompts = [prompt for _, prompt in group]
        try:
            for request, reply in zip(requests, self._generator.generate(prompts), strict=True):
                request.reply.set_result(reply)
        except Exception as error:
            for request in requests:
                request.reply.set_exception(Halt(f"The local model failed: {error}"))


def _stop_generating(generator: Generator, generating: threading.Lock) -> None:
    """Stops generation and waits for its end. A thread that is inside torch when Python ends aborts the process."""
    generator.stop()
    generating.acquire()


def _with_tool_calls(reply: Completion, body: Body) -> Completion:
    """Returns the reply with any tool calls moved out of its text, as a server would send it."""
    if "tools" not in body or reply.finish_reason != "stop":
        return reply
    tool_names = [tool["function"]["name"] for tool in body["tools"]]
    text, written_calls = split_calls(reply.text, tool_names)
    if not written_calls:
        return reply
    calls = []
    for number, (name, arguments) in enumerate(written_calls):
        # Mistral's template insists on ids of nine characters.
        call_id = f"{len(body['messages']):05}{number:04}"
        calls.append(ToolCall(call_id, name, arguments))
    _, thinking = split_thinking(text)
    state = {"reasoning_content": thinking} if thinking else None
    return replace(reply, text=text, finish_reason="tool_call", tool_calls=tuple(calls), state=state)
