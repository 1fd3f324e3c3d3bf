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
from .faults import no_tools
from .generation import Generator, NoToolsError, Prompt, PromptTooLongError
from .settings import ModelSettings
from .written_calls import split_calls

_GATHER_SECONDS = 0.05


@dataclass
class _Waiting:
    body: Body
    seed: int
    reply: Future[Completion] = field(default_factory=Future)


class LocalModel:
    def __init__(self, settings: ModelSettings) -> None:
        try:
            self._generator = Generator(settings.name, settings.revision, settings.device, settings.dtype)
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            cause = str(error).strip().partition("\n")[0]
            remedy = "model.name takes the Hugging Face id or the folder of a chat model"
            raise SetupError(f"Cannot load {settings.name}; {remedy}. {cause}") from error
        self._settings = settings
        self._waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        self._turn = threading.Lock()
        weakref.finalize(self, _stop, self._generator, self._turn)

    def complete(self, body: Body, seed: int) -> Completion:
        request = _Waiting(body, seed)
        self._waiting.put(request)
        # Whichever caller gets the turn generates for all who wait, so no thread outlives the run.
        while not request.reply.done():
            if self._turn.acquire(timeout=_GATHER_SECONDS):
                try:
                    if not request.reply.done():
                        self._answer(self._gather())
                finally:
                    self._turn.release()
        return _with_calls(request.reply.result(), body)

    def _gather(self) -> list[_Waiting]:
        batch: list[_Waiting] = []
        while len(batch) < self._settings.batch_size:
            try:
                batch.append(self._waiting.get(timeout=_GATHER_SECONDS))
            except queue.Empty:
                break
        return batch

    def _answer(self, batch: list[_Waiting]) -> None:
        groups: dict[str, list[tuple[_Waiting, Prompt]]] = {}
        for request in batch:
            try:
                prompt = self._generator.prepare(request.body, request.seed)
                groups.setdefault(json.dumps(prompt.options, sort_keys=True), []).append((request, prompt))
            except PromptTooLongError as error:
                request.reply.set_exception(ContextWindowExceededError(message=str(error)))
            except NoToolsError as error:
                request.reply.set_exception(BadSetting(no_tools(self._settings, str(error))))
            except Exception as error:
                request.reply.set_exception(BadSetting(f"The model's chat template refused the prompt: {error}"))
        for group in groups.values():
            try:
                for (request, _), reply in zip(group, self._generator.generate([p for _, p in group]), strict=True):
                    request.reply.set_result(Completion(**reply))
            except Exception as error:
                for request, _ in group:
                    request.reply.set_exception(Halt(f"The local model failed: {error}"))


def _stop(generator: Generator, turn: threading.Lock) -> None:
    """A thread that is still inside torch when Python ends would abort the process."""
    generator.stop()
    turn.acquire()


def _with_calls(reply: Completion, body: Body) -> Completion:
    if "tools" not in body or reply.finish_reason != "stop":
        return reply
    text, found = split_calls(reply.text, [tool["function"]["name"] for tool in body["tools"]])
    if not found:
        return reply
    # Mistral's template insists on ids of nine characters.
    calls = tuple(ToolCall(f"{len(body['messages']):05}{n:04}", *call) for n, call in enumerate(found))
    state = {"reasoning_content": thinking} if (thinking := split_thinking(text)[1]) else None
    return replace(reply, text=text, finish_reason="tool_call", tool_calls=calls, state=state)
