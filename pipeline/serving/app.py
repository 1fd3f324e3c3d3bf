"""Handles the HTTP routes: health, the list of models, and chat completions, whole or streamed."""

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
from .requests import ChatRequest, read_request, requested_expiry

_MAX_REQUEST_MB = 32  # room for the largest image, in base64
_MAX_REQUEST_BYTES = _MAX_REQUEST_MB * 2**20
_UPLOAD_SECONDS = 60
_KEEP_ALIVE_SECONDS = 1.0
_CLIENT_LEFT = 499  # nginx's status for a client that closed the connection
_UNBUFFERED = {"cache-control": "no-cache", "x-accel-buffering": "no"}


class Routes:
    """The handlers of the server. `solvers` are by the model name that clients ask for."""

    def __init__(self, solvers: Mapping[str, Solver], queue: RequestQueue, key: str | None, expiry: Expiry) -> None:
        self._solvers = solvers
        self._queue = queue
        self._key = key
        self._expiry = expiry
        self._started = int(time.time())
        # The event loop holds only weak references to its tasks.
        self._disconnect_watchers: set[asyncio.Task[None]] = set()

    def app(self) -> FastAPI:
        """Returns the application that serves these handlers."""
        app = FastAPI(openapi_url=None, lifespan=self._lifespan)
        # A load balancer has no key, and learns nothing here but that the server is up.
        app.api_route("/health", methods=["GET", "HEAD"])(_health)
        guarded = [Depends(self._check_access)]
        app.get("/v1/models", dependencies=guarded)(self._list_models)
        app.get("/v1/models/{name:path}", dependencies=guarded)(self._get_model)
        app.post("/v1/chat/completions", dependencies=guarded)(self._chat)
        for error_type in (Refusal, HTTPException, ClientDisconnect):
            app.add_exception_handler(error_type, _error_response)
        return app

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        yield
        await self._queue.drain()

    async def _check_access(self, request: Request) -> None:
        check_access(request.headers, self._key)

    async def _list_models(self) -> Response:
        return _json_response({"object": "list", "data": [self._model_card(name) for name in self._solvers]})

    async def _get_model(self, name: str) -> Response:
        return _json_response(self._model_card(self._checked_model(name)))

    def _model_card(self, name: str) -> Json:
        return {"id": name, "object": "model", "created": self._started, "owned_by": "thinkrun"}

    def _checked_model(self, name: str | None) -> str:
        """Returns the name of the model asked for, which may be left out if only one is served.

        A wrong name is refused even then, or the strategy's score could pass for another's.
        """
        if not name and len(self._solvers) == 1:
            return next(iter(self._solvers))
        if name is None or name not in self._solvers:
            raise Refusal(404, "model_not_found", f"model must be one of: {', '.join(self._solvers)}.", "model")
        return name

    async def _chat(self, request: Request) -> Response:
        # The place is taken first, so that a full queue also bounds the uploads that are held in memory.
        self._queue.take_place()
        try:
            chat = await asyncio.to_thread(read_request, await _read_body(request))
            envelope = Envelope(self._checked_model(chat.model))
        except BaseException:
            self._queue.release_place()
            raise
        work = self._start_work(request, chat, envelope.model)
        # A stream waits a moment too, so that what fails at once has its own status.
        await asyncio.wait([work], timeout=_KEEP_ALIVE_SECONDS if chat.stream else None)
        if work.cancelled():
            raise ClientDisconnect
        if work.done():
            outcome = work.result()
            if isinstance(outcome, Refusal):
                return await _error_response(request, outcome)
            if not chat.stream:
                return _json_response(envelope.completion(outcome))
        return StreamingResponse(_events(envelope, work, chat), headers=_UNBUFFERED, media_type="text/event-stream")

    def _start_work(self, request: Request, chat: ChatRequest, model: str) -> asyncio.Task[Outcome]:
        """Starts the task that answers. It is cancelled if the client leaves, and frees its place when it ends."""
        expiry = requested_expiry(",".join(request.headers.getlist("cache-control")), self._expiry)
        solver = self._solvers[model].for_one_request(chat.seed, expiry)
        work = asyncio.create_task(self._queue.answer(solver, chat))
        work.add_done_callback(lambda _: self._queue.release_place())
        watcher = asyncio.create_task(_cancel_on_disconnect(request, work))
        self._disconnect_watchers.add(watcher)
        watcher.add_done_callback(self._disconnect_watchers.discard)
        return work


async def _health() -> Response:
    return _json_response({"status": "ok"})


async def _read_body(request: Request) -> bytearray:
    """Reads the request's body, and refuses one that is too large or comes too slowly."""
    declared_size = int(request.headers.get("content-length", 0))
    _check_size(declared_size)
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError as error:
        raise Refusal(408, "request_timeout", f"The request must arrive within {_UPLOAD_SECONDS} seconds.") from error
    return body


def _check_size(size: int) -> None:
    if size > _MAX_REQUEST_BYTES:
        raise Refusal(413, "request_too_large", f"A request may have at most {_MAX_REQUEST_MB} MB.")


async def _cancel_on_disconnect(request: Request, work: asyncio.Task[Outcome]) -> None:
    """Cancels the work when the client leaves. The end of the response counts as leaving, so this always ends."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    work.cancel()


async def _events(envelope: Envelope, work: asyncio.Task[Outcome], chat: ChatRequest) -> AsyncIterator[str]:
    """Yields the server-sent events of a stream: an opening, comments that keep it alive, and then the answer.

    No text is sent before the end, since a later stage may overrule any of it.
    """
    yield _event(envelope.opening_chunk())
    while True:
        _, pending = await asyncio.wait([work], timeout=_KEEP_ALIVE_SECONDS)
        if not pending:
            break
        yield ": working\n\n"
    if work.cancelled():
        return
    outcome = work.result()
    chunks = [outcome.body] if isinstance(outcome, Refusal) else envelope.closing_chunks(outcome, chat.include_usage)
    yield "".join(_event(chunk) for chunk in chunks) + "data: [DONE]\n\n"


def _event(content: Json) -> str:
    return f"data: {json.dumps(content)}\n\n"


def _json_response(content: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Returns a response of JSON in ASCII, since a model's text may hold half a character, which UTF-8 cannot carry."""
    return Response(json.dumps(content), status, headers, "application/json")


async def _error_response(_: Request, error: Exception) -> Response:
    """Returns the response to a refusal, to a route that does not exist, or to a client that has left."""
    if isinstance(error, HTTPException):
        routes = "There are POST /v1/chat/completions, GET /v1/models and GET /health."
        error = Refusal(error.status_code, "unknown_url", routes)
    if isinstance(error, Refusal):
        return _json_response(error.body, error.status, error.headers)
    return Response(None, _CLIENT_LEFT)
