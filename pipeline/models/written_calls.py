"""Tool calls as a local model writes them, in the forms that the common chat templates teach."""

import json
import re
from contextlib import suppress
from typing import Any

from .protocols.forms import arguments_of

WrittenCall = tuple[str, dict[str, Any]]  # the tool's name, and the arguments

_TAGGED_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
# The tool's name, inside those tags.
_TOOL_NAME = re.compile(
    r"\s*(?:<function=([^>\s]+)>"  # <function=python>
    r"|([\w.]+)\s*<arg_key>)"  # python<arg_key>
    r'|.*?"name"\s*:\s*"([^"]+)"',  # {"name": "python", in JSON that cannot be read
    re.DOTALL,
)
_ARGUMENT = re.compile(
    r"<parameter=(?P<name>\w+)>\n?(?P<value>.*?)\n?</parameter>"
    r"|<arg_key>(?P<arg_key>\w+)</arg_key>\s*<arg_value>(?P<arg_value>.*?)</arg_value>",
    re.DOTALL,
)
_UNTAGGED_CALL_START = re.compile(
    r'\{\s*(?:"type"\s*:\s*"function",\s*)?"name"\s*:'  # {"name": "python", "arguments": {...}}
    r"|\[TOOL_CALLS\](?P<tool>\w+)\[ARGS\]"  # [TOOL_CALLS]python[ARGS]{...}
)
# Tokens that announce an untagged call.
_CALL_MARKERS = re.compile(r"<\|python_tag\|>|<\|tool_call\|>|\[TOOL_CALLS\]")
_LENIENT_JSON = json.JSONDecoder(strict=False)


def split_calls(reply: str, tools: list[str]) -> tuple[str, list[WrittenCall]]:
    """Returns the text before the first call, and the calls. What stands in the thinking is no call."""
    thinking, closing_tag, text = reply.rpartition("</think>")
    if "<think>" in text:
        return reply, []
    if matches := list(_TAGGED_CALL.finditer(text)):
        calls = [_read_tagged_call(match[1], tools) for match in matches]
        text_before = text[: matches[0].start()].rstrip()
    else:
        start, calls = _find_untagged_calls(text, tools)
        if not calls:
            return reply, []
        text_before = _CALL_MARKERS.sub("", text[:start]).rstrip("[ \n")
    return thinking + closing_tag + text_before, calls


def _find_untagged_calls(text: str, tools: list[str]) -> tuple[int, list[WrittenCall]]:
    """Returns where the first call starts, and the calls."""
    calls: list[WrittenCall] = []
    first_start = len(text)
    position = 0
    while match := _UNTAGGED_CALL_START.search(text, position):
        position = match.end()
        with suppress(ValueError, RecursionError):
            if match["tool"]:
                arguments, position = _LENIENT_JSON.raw_decode(text, match.end())
                calls.append((match["tool"], arguments_of(arguments)))
            else:
                call, position = _LENIENT_JSON.raw_decode(text, match.start())
                # With no tag around it, an object that names no tool is part of the answer.
                if call["name"] not in tools:
                    continue
                calls.append(_read_json_call(call))
            first_start = min(first_start, match.start())
    return first_start, calls


def _read_tagged_call(content: str, tools: list[str]) -> WrittenCall:
    """Reads what stands between the tags, as JSON or else as XML. If it names no tool, the first is meant."""
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        return _read_json_call(_LENIENT_JSON.decode(content))
    if name_match := _TOOL_NAME.match(content):
        name = next(group for group in name_match.groups() if group)
    else:
        name = tools[0]
    arguments = {}
    for match in _ARGUMENT.finditer(content):
        arguments[match["name"] or match["arg_key"]] = match["value"] or match["arg_value"] or ""
    return name, arguments_of(arguments or content)


def _read_json_call(call: dict[str, Any]) -> WrittenCall:
    name = str(call["name"]) or "unnamed"
    return name, arguments_of(call.get("arguments", call.get("parameters")))
