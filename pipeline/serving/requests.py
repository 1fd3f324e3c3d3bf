"""Checks a chat request, and turns it into the problem that a strategy is given."""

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
from .uploads import InlineFile, Uploads, read_uploads

_MAX_MESSAGES = 10_000
_MAX_IMAGES = 100
_MAX_VALUES = MAX_QUESTION_CHARACTERS + 200_000  # they are counted by their commas, which the text may have too
_SPEAKERS = {"user": "User", "assistant": "Assistant"}


class _ImageUrl(pydantic.BaseModel):
    """Where an image is. Only a data URL is accepted."""

    url: str


class _Part(pydantic.BaseModel):
    """A text, an image or a file within a message."""

    type: Literal["text", "image_url", "file"]
    text: str = ""
    image_url: _ImageUrl = _ImageUrl(url="")
    file: InlineFile = InlineFile()


class _Message(pydantic.BaseModel):
    """One message of the conversation."""

    role: Literal["system", "developer", "user", "assistant"]
    content: list[_Part] = pydantic.Field([], max_length=_MAX_MESSAGES, fail_fast=True)

    @pydantic.field_validator("content", mode="before")
    @classmethod
    def _in_parts(cls, content: Any) -> Any:
        """Reads a plain string, or null, as one part of text."""
        if isinstance(content, str | None):
            return [{"type": "text", "text": content or ""}]
        return content

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if part.text).strip()

    @property
    def images(self) -> list[str]:
        return [part.image_url.url for part in self.content if part.type == "image_url"]

    @property
    def files(self) -> list[InlineFile]:
        return [part.file for part in self.content if part.type == "file"]


class _StreamOptions(pydantic.BaseModel):
    """What a stream should hold besides the answer."""

    include_usage: bool | None = None


class _Body(pydantic.BaseModel):
    """The keys of a request that are read.

    Sampling settings are ignored, since each stage has its own and most clients send some unasked.
    """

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

    def unsupported_key(self) -> str | None:
        """Returns the first key that asks for what a strategy cannot give, if one does."""
        is_unsupported = {
            "tool_choice": _demands_a_call(self.tool_choice),
            "function_call": _demands_a_call(self.function_call),
            "logprobs": self.logprobs,
            "n": self.n not in (None, 1),
            "response_format": self.response_format not in (None, {"type": "text"}),
        }
        return next((key for key in is_unsupported if is_unsupported[key]), None)


def _demands_a_call(choice: Any) -> bool:
    """Tells whether a choice of tools forces the use of one. Tools that are only offered can go unused."""
    match choice:
        case None | "auto" | "none" | {"allowed_tools": {"mode": "auto"}}:
            return False
    return True


def requested_expiry(cache_control: str, default: Expiry) -> Expiry:
    """Returns how the cache is used for a request with this Cache-Control header."""
    directives = {directive.strip().lower() for directive in cache_control.split(",")}
    wants_fresh = "no-cache" in directives or "max-age=0" in directives
    may_store = default.may_store and "no-store" not in directives
    return replace(default, may_reuse=not wants_fresh, may_store=may_store)


@dataclass(frozen=True)
class ChatRequest:
    """A request that has been checked, with its messages made into one problem and the files that go with it."""

    model: str | None
    problem: Problem
    uploads: Uploads
    seed: int | None
    stream: bool
    include_usage: bool


def read_request(content: bytes | bytearray) -> ChatRequest:
    """Reads the body of a request, and raises a refusal if it is invalid, too large or not supported."""
    body = _parse_body(content)
    if key := body.unsupported_key():
        raise Refusal(400, "unsupported_parameter", f"A strategy gives one answer, in text. Leave out {key}.", key)
    return ChatRequest(
        model=body.model,
        problem=_problem(body.messages),
        uploads=read_uploads(file for message in body.messages for file in message.files),
        seed=body.seed,
        stream=bool(body.stream),
        include_usage=body.stream_options is not None and bool(body.stream_options.include_usage),
    )


def _parse_body(content: bytes | bytearray) -> _Body:
    # Parsing holds up every other request, and millions of small values take seconds and a gigabyte.
    most_values = content.count(b"[") + content.count(b"{") + content.count(b",")
    if most_values > _MAX_VALUES:
        raise Refusal(413, "request_too_large", f"A request may hold at most {_MAX_VALUES:,} values.")
    try:
        return _Body.model_validate_json(content)
    except pydantic.ValidationError as error:
        fault = error.errors(include_input=False)[0]
        key = ".".join(str(part) for part in fault["loc"])
        raise Refusal(400, "invalid_value", f"{key or 'The body'}: {fault['msg']}.", key or None) from error


def _problem(messages: list[_Message]) -> Problem:
    text = _question_text(messages)
    urls = [url for message in messages for url in message.images]
    if len(text) > MAX_QUESTION_CHARACTERS or len(urls) > _MAX_IMAGES:
        limits = f"{MAX_QUESTION_CHARACTERS:,} characters and {_MAX_IMAGES} images"
        raise Refusal(413, "request_too_large", f"The messages may hold at most {limits}.", "messages")
    return Problem(text, images=tuple(_image(url) for url in urls))


def _question_text(messages: list[_Message]) -> str:
    """Joins the instructions, the earlier turns and the user's last message into one text.

    With nothing before it, the question is sent as a run sends it, and so gets the same replies.
    """
    turns = [message for message in messages if message.role in _SPEAKERS]
    if not turns or turns[-1].role != "user" or not (turns[-1].text or turns[-1].images):
        raise Refusal(400, "invalid_value", "End the messages with a question in the role user.", "messages")
    *earlier_turns, question = turns
    sections = [message.text for message in messages if message.role not in _SPEAKERS]
    if earlier_turns:
        sections.append("The conversation so far, as context:")
        sections += [f"{_SPEAKERS[turn.role]}: {turn.text}" for turn in earlier_turns]
        sections.append("The question to answer now:")
    sections.append(question.text)
    return "\n\n".join(section for section in sections if section)


def _image(url: str) -> str:
    """Returns the image of a data URL, checked as that of a dataset is."""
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
