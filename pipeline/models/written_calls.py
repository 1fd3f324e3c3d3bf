"""Tool calls as a local model writes them, in the forms that the common chat templates teach."""

import json
import re
from contextlib import suppress
from typing import Any

from .protocols.forms import arguments_of

Call = tuple[str, dict[str, Any]]  # the tool's name, and the arguments

_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_NAME = re.compile(r'\s*(?:<function=([^>\s]+)>|([\w.]+)\s*<arg_key>)|.*?"name"\s*:\s*"([^"]+)"', re.DOTALL)
_PARAMETER = re.compile(
    r"<parameter=(\w+)>\n?(.*?)\n?</parameter>|<arg_key>(\w+)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL
)
_BARE = re.compile(r'\{\s*(?:"type"\s*:\s*"function",\s*)?"name"\s*:|\[TOOL_CALLS\](\w+)\[ARGS\]')
_MARKERS = re.compile(r"<\|python_tag\|>|<\|tool_call\|>|\[TOOL_CALLS\]")
_JSON = json.JSONDecoder(strict=False)


def split_calls(reply: str, tools: list[str]) -> tuple[str, list[Call]]:
    """The text before the first call, and the calls. What stands in the thinking is no call."""
    thinking, closing, text = reply.rpartition("</think>")
    if "<think>" in text:
        return reply, []
    if tagged := list(_TAGGED.finditer(text)):
        return thinking + closing + text[: tagged[0].start()].rstrip(), [_tagged(one[1], tools) for one in tagged]
    calls, start, position = list[Call](), len(text), 0
    while found := _BARE.search(text, position):
        position = found.end()
        with suppress(ValueError, RecursionError):
            call, position = _JSON.raw_decode(text, found.end() if found[1] else found.start())
            # With no tag around it, an object that names no tool is part of the answer.
            if found[1] or call["name"] in tools:
                calls.append((found[1], arguments_of(call)) if found[1] else _from_json(call))
                start = min(start, found.start())
    if not calls:
        return reply, []
    return thinking + closing + _MARKERS.sub("", text[:start]).rstrip("[ \n"), calls


def _tagged(inside: str, tools: list[str]) -> Call:
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        return _from_json(_JSON.decode(inside))
    name = next(filter(None, named.groups())) if (named := _NAME.match(inside)) else tools[0]
    arguments = {found[1] or found[3]: found[2] or found[4] or "" for found in _PARAMETER.finditer(inside)}
    return name, arguments_of(arguments or inside)


def _from_json(call: dict[str, Any]) -> Call:
    return str(call["name"]) or "unnamed", arguments_of(call.get("arguments", call.get("parameters")))
