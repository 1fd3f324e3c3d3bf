"""The routes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..engine.solver import Solver
from ..models.cache import Expiry
from .access import check_access
from .refusals import Refusal
from .replies import Envelope, Json
from .request_queue import Outcome, RequestQueue
from .requests import Asked, expiry_asked, read_request

_MAX_REQUEST_MB = 32  # room for the largest image, in base64
_UPLOAD_SECONDS, _KEEP_ALIVE_SECONDS = 60, 1.0
_CLIENT_LEFT = 499


class Routes:
    def __init__(
        self, solvers: Mapping[str, Solver], request_queue: RequestQueue, key: str | None, expiry: Expiry
    ) -> None:
        self._solvers, self._queue, self._key, self._started = solvers, request_queue, key, int(time.time())
        self._expiry = expiry
        self._watchers: set[asyncio.Task[None]] = set()

    def app(self) -> FastAPI:
        app = FastAPI(openapi_url=None, dependencies=[Depends(self._admit)], lifespan=self._lifespan)
        app.get("/v1/models")(self._models)
        app.get("/v1/models/{name:path}")(self._model)
        app.post("/v1/chat/completions")(self._chat)
        for kind in (Refusal, HTTPException, ClientDisconnect):
            app.add_exception_handler(kind, _refuse)
        return app

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        yield
        await self._queue.drain()

    async def _admit(self, request: Request) -> None:
        check_access(request.headers, self._key)

    async def _models(self) -> Response:
        return _json({"object": "list", "data": list(map(self._card, self._solvers))})

    async def _model(self, name: str) -> Response:
        return _json(self._card(self._known(name)))

    def _card(self, name: str) -> Json:
        return {"id": name, "object": "model", "created": self._started, "owned_by": "thinkrun"}

    def _known(self, name: str | None) -> str:
        """A wrong name is refused even where there is one strategy, or its score could pass for another's."""
        if not name and len(self._solvers) == 1:
            return next(iter(self._solvers))
        if name is None or name not in self._solvers:
            raise Refusal(404, "model_not_found", f"model must be one of: {', '.join(self._solvers)}.", "model")
        return name

    async def _chat(self, request: Request) -> Response:
        give_back = self._queue.take_place()
        try:
            asked = await asyncio.to_thread(read_request, await _body(request))
            envelope = Envelope(self._known(asked.model))
        except BaseException:
            give_back()
            raise
        expiry = expiry_asked(",".join(request.headers.getlist("cache-control")), self._expiry)
        solver = self._solvers[envelope.model].for_one_request(asked.seed, expiry)
        work = asyncio.create_task(self._queue.answer(solver, asked.problem))
        work.add_done_callback(give_back)
        self._watchers.add(watcher := asyncio.create_task(_cancel_on_leaving(request, work)))
        watcher.add_done_callback(self._watchers.discard)
        # A stream waits a moment too, so that what fails at once has its own status.
        await asyncio.wait([work], timeout=_KEEP_ALIVE_SECONDS if asked.stream else None)
        if work.cancelled():
            raise ClientDisconnect
        if work.done():
            if isinstance(outcome := work.result(), Refusal):
                return await _refuse(request, outcome)
            if not asked.stream:
                return _json(envelope.whole(outcome))
        unbuffered = {"cache-control": "no-cache", "x-accel-buffering": "no"}
        return StreamingResponse(_events(envelope, work, asked), headers=unbuffered, media_type="text/event-stream")


async def _body(request: Request) -> bytearray:
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            chunks = request.stream()
            while max(declared, len(body)) <= _MAX_REQUEST_MB << 20:
                if (chunk := await anext(chunks, None)) is None:
                    return body
                body += chunk
    except TimeoutError as error:
        raise Refusal(408, "request_timeout", f"The request must arrive within {_UPLOAD_SECONDS} seconds.") from error
    raise Refusal(413, "request_too_large", f"A request may have at most {_MAX_REQUEST_MB} MB.")


async def _cancel_on_leaving(request: Request, work: asyncio.Task[Outcome]) -> None:
    """The end of the response counts as leaving, so this always ends."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    work.cancel()


async def _events(envelope: Envelope, work: asyncio.Task[Outcome], asked: Asked) -> AsyncIterator[str]:
    """No text is sent before the end, since a later stage may overrule any of it."""
    yield _event(envelope.opening())
    while (await asyncio.wait([work], timeout=_KEEP_ALIVE_SECONDS))[1]:
        yield ": working\n\n"
    if not work.cancelled():
        outcome = work.result()
        chunks = [outcome.body] if isinstance(outcome, Refusal) else envelope.rest(outcome, asked.include_usage)
        yield "".join(map(_event, chunks)) + "data: [DONE]\n\n"


def _event(content: Json) -> str:
    return f"data: {json.dumps(content)}\n\n"


def _json(content: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """In ASCII, since a model's text may hold half a character, which UTF-8 cannot carry."""
    return Response(json.dumps(content), status, headers, "application/json")


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = Refusal(error.status_code, "unknown_url", "There are POST /v1/chat/completions and GET /v1/models.")
    return (
        _json(error.body, error.status, error.headers) if isinstance(error, Refusal) else Response(None, _CLIENT_LEFT)
    )
