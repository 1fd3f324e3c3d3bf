"""A Hugging Face model in this process. Requests that arrive together are generated as one batch."""

import json
import queue
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

from dspy.utils.exceptions import ContextWindowExceededError

from ..errors import BadSetting, Halt, SetupError
from .completion import Body, Completion
from .generation import Generator, Prompt, PromptTooLongError
from .settings import ModelSettings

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
        self._batch_size = settings.batch_size
        self._waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        self._turn = threading.Lock()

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
        return request.reply.result()

    def _gather(self) -> list[_Waiting]:
        batch: list[_Waiting] = []
        while len(batch) < self._batch_size:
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
            except Exception as error:
                request.reply.set_exception(BadSetting(f"The model's chat template refused the prompt: {error}"))
        for group in groups.values():
            try:
                for (request, _), reply in zip(group, self._generator.generate([p for _, p in group]), strict=True):
                    request.reply.set_result(Completion(**reply))
            except Exception as error:
                for request, _ in group:
                    request.reply.set_exception(Halt(f"The local model failed: {error}"))
