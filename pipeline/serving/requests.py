"""From a chat request to the problem that a strategy is given."""

import base64
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import pydantic

from thinkrun.modules import Problem

from ..errors import InputError
from ..models.cache import Expiry
from ..tasks.images import read_image
from ..text import MAX_QUESTION_CHARACTERS
from .refusals import Refusal

_MAX_MESSAGES, _MAX_IMAGES = 10_000, 100
_MAX_VALUES = MAX_QUESTION_CHARACTERS + 200_000  # they are counted by their commas, which the text may have too
_SPEAKERS = {"user": "User", "assistant": "Assistant"}


class _ImageUrl(pydantic.BaseModel):
    url: str


class _Part(pydantic.BaseModel):
    type: Literal["text", "image_url"]
    text: str = ""
    image_url: _ImageUrl = _ImageUrl(url="")


class _Message(pydantic.BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: list[_Part] = pydantic.Field([], max_length=_MAX_MESSAGES, fail_fast=True)

    @pydantic.field_validator("content", mode="before")
    @classmethod
    def _in_parts(cls, content: Any) -> Any:
        return [{"type": "text", "text": content or ""}] if isinstance(content, str | None) else content

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.text).strip()

    @property
    def images(self) -> list[str]:
        return [part.image_url.url for part in self.content if part.type == "image_url"]


class _StreamOptions(pydantic.BaseModel):
    include_usage: bool | None = None


class _Body(pydantic.BaseModel):
    """Sampling settings are ignored, since each stage has its own and most clients send some unasked."""

    model: str | None = None
    messages: Annotated[list[_Message], pydantic.Field(min_length=1, max_length=_MAX_MESSAGES, fail_fast=True)]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    seed: int | None = None
    n: int | None = None
    tool_choice: Any = None
    function_call: Any = None
    logprobs: Any = None
    response_format: Any = None

    def unsupported(self) -> str | None:
        """The first key that asks for what a strategy cannot give. Tools that are only offered can go unused."""
        wanted = {
            "tool_choice": _demands_a_call(self.tool_choice),
            "function_call": _demands_a_call(self.function_call),
            "logprobs": self.logprobs,
            "n": self.n not in (None, 1),
            "response_format": self.response_format not in (None, {"type": "text"}),
        }
        return next((key for key in wanted if wanted[key]), None)


def _demands_a_call(choice: Any) -> bool:
    match choice:
        case None | "auto" | "none" | {"allowed_tools": {"mode": "auto"}}:
            return False
    return True


def expiry_asked(cache_control: str, usual: Expiry) -> Expiry:
    """How the cache is used for a request with this Cache-Control header."""
    directives = {directive.strip().lower() for directive in cache_control.split(",")}
    wants_fresh = bool(directives & {"no-cache", "max-age=0"})
    return replace(usual, may_reuse=not wants_fresh, may_store=usual.may_store and "no-store" not in directives)


@dataclass(frozen=True)
class Asked:
    model: str | None
    problem: Problem
    seed: int | None
    stream: bool
    include_usage: bool


def read_request(content: bytes | bytearray) -> Asked:
    # Parsing holds up every other request, and millions of small values take seconds and a gigabyte.
    if sum(map(content.count, b"[{,")) > _MAX_VALUES:
        raise Refusal(413, "request_too_large", f"A request may hold at most {_MAX_VALUES:,} values.")
    try:
        body = _Body.model_validate_json(content)
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise Refusal(400, "invalid_value", f"{place or 'The body'}: {first['msg']}.", place or None) from error
    if key := body.unsupported():
        raise Refusal(400, "unsupported_parameter", f"A strategy gives one answer, in text. Leave out {key}.", key)
    include_usage = bool(body.stream_options and body.stream_options.include_usage)
    return Asked(body.model, _problem(body.messages), body.seed, bool(body.stream), include_usage)


def _problem(messages: list[_Message]) -> Problem:
    *earlier, last = [message for message in messages if message.role in _SPEAKERS] or messages
    if last.role != "user" or not (last.text or last.images):
        raise Refusal(400, "invalid_value", "End the messages with a question in the role user.", "messages")
    # With nothing before it, the question is sent as a run sends it, and so gets the same replies.
    sections = [message.text for message in messages if message.role not in _SPEAKERS]
    if earlier:
        turns = [f"{_SPEAKERS[message.role]}: {message.text}" for message in earlier]
        sections += ["The conversation so far, as context:", *turns, "The question to answer now:"]
    text = "\n\n".join(filter(None, [*sections, last.text]))
    urls = [url for message in messages for url in message.images]
    if len(text) > MAX_QUESTION_CHARACTERS or len(urls) > _MAX_IMAGES:
        limits = f"{MAX_QUESTION_CHARACTERS:,} characters and {_MAX_IMAGES} images"
        raise Refusal(413, "request_too_large", f"The messages may hold at most {limits}.", "messages")
    return Problem(text, images=tuple(map(_image, urls)))


def _image(url: str) -> str:
    head, _, encoded = url.partition(";base64,")
    if not head.startswith("data:"):
        remedy = "Send the image itself, as data:image/png;base64,..."
        raise Refusal(400, "invalid_image_url", f"This server fetches nothing. {remedy}", "messages")
    try:
        return read_image(base64.b64decode(encoded), "The request")
    except InputError as error:
        raise Refusal(400, "invalid_image", str(error), "messages") from error
    except ValueError as error:
        raise Refusal(400, "invalid_image", "An image is not valid base64.", "messages") from error
