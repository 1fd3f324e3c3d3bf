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

from .files.showing import allowing_files
from .messages import reply_and_thinking
from .steps import current_predictor

Placement = Literal["system", "user", "nowhere"]  # which message carries a signature's instructions
Turn = tuple[str | Message, str | Message]  # an earlier reply, and what was said back

VERSION = 3  # Part of a run's fingerprint: raise it when prompts are laid out or replies read differently.

# DSPy's own way to open a field, as in `[[ ## answer ## ]]`.
_DSPY_MARKER = re.compile(r"\[\[ *## *(\w+) *## *\]\]")

# What may surround a field's name in a heading, as in `### 2. **Final verdict (one word)**:`.
_MARKDOWN_BEFORE = r"[#>*_\s-]{0,12}"
_NUMBERING = r"(?:\d+[.)] *[*_]*)?"
_QUALIFIER = r"(?:(?:final|revised|corrected) )?"
_REMARK = r"(?: \([^)]*\))?"
_COLON_OR_LINE_END = r"[*_]*\s*(?::[*_]*|$)"


class PlainAdapter(dspy.Adapter):
    """A DSPy adapter that lays out one call as plain text, and reads its reply.

    If the calling predictor has a `preamble`, that comes before the instructions.

    Attributes:
        placement: Which message carries the instructions.
        images: Pictures that go with the inputs, as data URIs.
        turns: The conversation since the first message.
        has_files: Whether the problem has files, which the instructions must then not rule out.
        response: The last response of the model.
    """

    def __init__(
        self,
        placement: Placement = "system",
        images: Sequence[str] = (),
        turns: Sequence[Turn] = (),
        has_files: bool = False,
    ) -> None:
        super().__init__()
        self.placement = placement
        self.images = images
        self.turns = turns
        self.has_files = has_files
        self.response: Response | None = None

    def __call__(
        self, lm: Any, lm_kwargs: dict[str, Any], signature: Any, demos: list[Any], inputs: dict[str, Any]
    ) -> list[dict[str, Any]]:
        if lm_kwargs.get("n", 1) != 1:
            raise ValueError("A stage makes one call. For several samples, call it again, or use self_consistency.")
        request = build_request(lm, self.format(signature, demos, inputs), lm_kwargs)
        cache_options = {name: value for name, value in lm_kwargs.items() if name in ("cache", "rollout_id")}
        response = lm(request, **cache_options)
        self.response = response
        reply, _ = reply_and_thinking(response)
        return [self.parse(signature, reply)]

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Prompt:
        """Returns the prompt: any worked examples, then the inputs, then the turns that followed."""
        system_texts, user_texts = self._place_instructions(signature)
        messages = _demo_messages(signature, demos)
        messages.append(self._user_message([*user_texts, _inputs_text(signature, inputs)], inputs))
        for reply, response in self.turns:
            # Providers refuse an empty message.
            messages.append(reply if isinstance(reply, Message) else Message.assistant(reply or "(no reply)"))
            messages.append(response if isinstance(response, Message) else Message.user(response))
        return Prompt(tuple(messages), system="\n\n".join(system_texts) or None)

    def wording(self) -> tuple[object, ...]:
        """Returns the functions whose texts can reach a prompt, for the fingerprint."""
        return PlainAdapter.format, _instructions, _inputs_text, _demo_reply

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        """Reads each output from a reply. A lone output takes the whole reply, and a missing text output is empty."""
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

    def _place_instructions(self, signature: Any) -> tuple[list[str], list[str]]:
        """Returns the texts of the system message, and those that open the user's message."""
        system_texts = []
        user_texts = []
        if preamble := getattr(current_predictor(), "preamble", ""):
            system_texts.append(preamble)
        instructions = _instructions(signature)
        if self.has_files:
            instructions = allowing_files(instructions)
        if instructions and self.placement == "system":
            system_texts.append(instructions)
        elif instructions and self.placement == "user":
            user_texts.append(instructions)
        # Some models ignore a system message, so a run may move all that would be in one.
        if getattr(dspy.settings.lm, "instructions_in", "system") == "user":
            return [], system_texts + user_texts
        return system_texts, user_texts

    def _user_message(self, texts: list[str], inputs: dict[str, Any]) -> Message:
        """Returns a message of these texts, followed by the adapter's images and any among the inputs."""
        images = [dspy.Image(uri) for uri in self.images]
        images += [value for value in inputs.values() if isinstance(value, dspy.Image)]
        parts = [TextPart("\n\n".join(texts))]
        for image in images:
            parts.extend(image.format())
        return Message.user(parts)


def read_sections(reply: str, names: Sequence[str]) -> dict[str, str]:
    """Splits a reply into one text for each name, at lines such as `Verdict:`, `**Verdict**` or `## Verdict`.

    Text before any heading belongs to the first name. Of several sections with one name, the last counts.
    """
    heading_pattern = _heading_pattern(names)
    names_by_label = {name.lower(): name for name in names}
    sections: dict[str, list[str]] = {name: [] for name in names}
    current_name = names[0]
    in_code = False
    for line in _markers_as_headings(reply, names).split("\n"):
        heading = None if in_code else heading_pattern.match(line)
        if heading:
            current_name = names_by_label[heading[1].lower().replace(" ", "_")]
            sections[current_name] = []
            line = line[heading.end() :]
        if line.count("```") % 2 == 1:
            in_code = not in_code
        sections[current_name].append(line)
    return {name: "\n".join(lines).strip() for name, lines in sections.items()}


def _heading_pattern(names: Sequence[str]) -> re.Pattern[str]:
    """Returns the pattern of a heading, whose one group is the name as it was written."""
    labels = "|".join(name.replace("_", "[ _]") for name in names)
    return re.compile(f"{_MARKDOWN_BEFORE}{_NUMBERING}{_QUALIFIER}({labels}){_REMARK}{_COLON_OR_LINE_END}", re.I)


def _markers_as_headings(reply: str, names: Sequence[str]) -> str:
    """Turns DSPy's markers for these names into plain headings, and drops its other markers."""
    return _DSPY_MARKER.sub(lambda marker: f"\n{marker[1]}: " if marker[1] in names else "", reply)


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _instructions(signature: Any) -> str:
    """Returns the signature's instructions and, if it has several outputs, the form that a reply should take."""
    if len(signature.output_fields) == 1:
        return str(signature.instructions)
    parts = []
    for name, field in signature.output_fields.items():
        description = field.json_schema_extra["desc"]
        # DSPy's stand-in for a missing description is ${name}.
        if description.startswith("${"):
            description = "..."
        parts.append(f"{_label(name)}: {description}")
    return f"{signature.instructions}\n\nReply in these parts, each starting on its own line:\n" + "\n".join(parts)


def _inputs_text(signature: Any, values: Any) -> str:
    """Returns the inputs, each under a heading unless there is only one. Images and empty inputs are left out."""
    given = {}
    for name in signature.input_fields:
        value = values.get(name)
        if value not in (None, "") and not isinstance(value, dspy.Image):
            given[name] = value
    if len(signature.input_fields) == 1:
        return "".join(map(str, given.values()))
    return "\n\n".join(f"## {_label(name)}\n{value}" for name, value in given.items())


def _demo_messages(signature: Any, demos: list[Any]) -> list[Message]:
    """Returns a question and a reply for each worked example that has an output of this signature."""
    messages = []
    for demo in demos:
        if any(demo.get(name) for name in signature.output_fields):
            messages.append(Message.user(_inputs_text(signature, demo)))
            messages.append(Message.assistant(_demo_reply(signature, demo)))
    return messages


def _demo_reply(signature: Any, demo: Any) -> str:
    """Returns a worked example's outputs, in the form that the model is asked to reply in."""
    given = {name: str(demo[name]) for name in signature.output_fields if demo.get(name)}
    if len(signature.output_fields) == 1:
        return "".join(given.values())
    sections = []
    for name, text in given.items():
        separator = ":\n" if "\n" in text else ": "
        sections.append(_label(name) + separator + text)
    return "\n".join(sections)
