"""Signatures as plain-text prompts, and replies read leniently. There is no JSON and no hidden second call."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import dspy
from dspy.adapters.base import Prompt
from dspy.adapters.utils import parse_value
from dspy.clients.requests import build_request
from dspy.lm15 import Message, Response, TextPart
from dspy.utils.exceptions import AdapterParseError

from .messages import reply_and_thinking
from .steps import current_predictor

Placement = Literal["system", "user", "nowhere"]
Turn = tuple[str | Message, str | Message]  # an earlier reply, and what was said back

VERSION = 3  # Part of a run's fingerprint: raise it when prompts are laid out or replies read differently.

_DSPY_MARKER = re.compile(r"\[\[ *## *(\w+) *## *\]\]")


class PlainAdapter(dspy.Adapter):
    """Lays out one call, after the calling predictor's `preamble` if it has one. `response` is the last reply."""

    def __init__(self, placement: Placement = "system", images: Sequence[str] = (), turns: Sequence[Turn] = ()) -> None:
        super().__init__()
        self.placement, self.images, self.turns = placement, images, turns
        self.response: Response | None = None

    def __call__(
        self, lm: Any, lm_kwargs: dict[str, Any], signature: Any, demos: list[Any], inputs: dict[str, Any]
    ) -> list[dict[str, Any]]:
        if lm_kwargs.get("n", 1) != 1:
            raise ValueError("A stage makes one call. For several samples, call it again, or use self_consistency.")
        request = build_request(lm, self.format(signature, demos, inputs), lm_kwargs)
        response = self.response = lm(request, **{k: v for k, v in lm_kwargs.items() if k in ("cache", "rollout_id")})
        return [self.parse(signature, reply_and_thinking(response)[0])]

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Prompt:
        instructions, placement = _instructions(signature), self.placement
        preamble = getattr(current_predictor(), "preamble", "")
        system = [preamble, instructions * (placement == "system")]
        opening = [instructions * (placement == "user")]
        if getattr(dspy.settings.lm, "instructions_in", "system") == "user":
            # Some models ignore a system message, so a run may move all that would be in one.
            system, opening = [], [*system, *opening]
        messages = []
        for demo in demos:
            if any(demo.get(name) for name in signature.output_fields):
                messages += [
                    Message.user(_inputs_text(signature, demo)),
                    Message.assistant(_demo_reply(signature, demo)),
                ]
        text = _inputs_text(signature, inputs)
        images = [*map(dspy.Image, self.images), *(v for v in inputs.values() if isinstance(v, dspy.Image))]
        asked = TextPart("\n\n".join([*filter(None, opening), text]))
        messages.append(Message.user([asked, *(part for image in images for part in image.format())]))
        for reply, response in self.turns:
            # Providers refuse an empty message.
            messages.append(reply if isinstance(reply, Message) else Message.assistant(reply or "(no reply)"))
            messages.append(response if isinstance(response, Message) else Message.user(response))
        return Prompt(tuple(messages), system="\n\n".join(filter(None, system)) or None)

    def wording(self) -> tuple[object, ...]:
        return PlainAdapter.format, _instructions, _inputs_text, _demo_reply

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        """A lone output takes the whole reply. A text output that is missing is empty."""
        outputs = signature.output_fields
        if len(outputs) == 1:
            texts = dict.fromkeys(outputs, _DSPY_MARKER.sub("", completion).strip())
        else:
            texts = read_sections(completion, list(outputs))
        try:
            return {
                name: text if outputs[name].annotation is str else parse_value(text, outputs[name].annotation)
                for name, text in texts.items()
            }
        except ValueError as error:
            raise AdapterParseError(type(self).__name__, signature, completion, str(error)) from error


def read_sections(reply: str, names: Sequence[str]) -> dict[str, str]:
    """Split a reply at lines such as `Verdict:`, `**Verdict**` or `## Verdict`. The last of a name counts."""
    labels = "|".join(name.replace("_", "[ _]") for name in names)
    heading = re.compile(
        rf"[#>*_\s-]{{0,12}}(?:\d+[.)] *[*_]*)?(?:(?:final|revised|corrected) )?({labels})(?: \([^)]*\))?"
        r"[*_]*\s*(?::[*_]*|$)",
        re.IGNORECASE,
    )
    sections: dict[str, list[str]] = {name: [] for name in names}
    by_label = {name.lower(): name for name in names}
    current, in_code = sections[names[0]], False
    marked = _DSPY_MARKER.sub(lambda marker: f"\n{marker[1]}: " if marker[1] in names else "", reply)
    for line in marked.split("\n"):
        if not in_code and (found := heading.match(line)):
            line = line[found.end() :]
            current = sections[by_label[found[1].lower().replace(" ", "_")]] = []
        in_code ^= line.count("```") % 2 == 1
        current.append(line)
    return {name: "\n".join(lines).strip() for name, lines in sections.items()}


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _instructions(signature: Any) -> str:
    if len(signature.output_fields) == 1:
        return str(signature.instructions)
    parts = []
    for name, field in signature.output_fields.items():
        description = field.json_schema_extra["desc"]
        # DSPy's stand-in for a missing description is ${name}.
        parts.append(f"{_label(name)}: {'...' if description.startswith('${') else description}")
    return f"{signature.instructions}\n\nReply in these parts, each starting on its own line:\n" + "\n".join(parts)


def _inputs_text(signature: Any, values: Any) -> str:
    given = {name: values.get(name) for name in signature.input_fields}
    given = {
        name: value for name, value in given.items() if value not in (None, "") and not isinstance(value, dspy.Image)
    }
    if len(signature.input_fields) == 1:
        return "".join(map(str, given.values()))
    return "\n\n".join(f"## {_label(name)}\n{value}" for name, value in given.items())


def _demo_reply(signature: Any, demo: Any) -> str:
    given = {name: str(demo[name]) for name in signature.output_fields if demo.get(name)}
    if len(signature.output_fields) == 1:
        return "".join(given.values())
    return "\n".join(_label(name) + (":\n" if "\n" in text else ": ") + text for name, text in given.items())
