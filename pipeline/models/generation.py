"""Batched generation with transformers. This is the only file that needs torch."""

from dataclasses import dataclass
from typing import Any

import torch
import transformers

from .completion import Body, Completion
from .protocols.forms import Json, arguments_of, tool_call
from .written_calls import split_calls

_NOT_FOR_SAMPLING = ("messages", "chat_template_kwargs", "tools", "tool_choice")
_UNLIMITED_CONTEXT = 1 << 30

# A made-up exchange, which shows how a chat template writes a tool call.
_SAMPLE_QUESTION = "(asked)"
_SAMPLE_CALL_ID = "123456789"
_SAMPLE_ARGUMENTS = {"code": 'sample = "one"\nprint(sample)'}
_PART_OF_SAMPLE_CODE = "print(sample)"


class PromptTooLongError(Exception):
    """The prompt alone fills the model's context."""


class NoToolsError(Exception):
    """Tools were offered to a model that cannot use them here."""


@dataclass(frozen=True)
class Prompt:
    """A request that is ready to be generated.

    Attributes:
        options: The sampling settings, with `max_tokens` cut to the room that the context leaves.
        opens_thinking: The chat template has already written the `<think>` with which the reply starts.
    """

    tokens: list[int]
    options: dict[str, Any]
    seed: int
    opens_thinking: bool


class Generator:
    """A chat model and its tokenizer, loaded on a device."""

    def __init__(self, name: str, revision: str | None, device: str | None, dtype: str | None) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = torch.device(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        if not self._tokenizer.chat_template:
            raise ValueError("It has no chat template.")
        if not dtype:
            # Most processors emulate 16-bit arithmetic, slowly.
            dtype = "float32" if self.device.type == "cpu" else "auto"
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=dtype)
        self._model = model.to(self.device).eval()
        text_config = model.config.get_text_config()
        self._context_size = getattr(text_config, "max_position_embeddings", None) or _UNLIMITED_CONTEXT
        end_tokens = model.generation_config.eos_token_id
        if not isinstance(end_tokens, list):
            end_tokens = [end_tokens]
        self._end_tokens = sorted({*end_tokens, self._tokenizer.eos_token_id} - {None})

    def prepare(self, body: Body, seed: int) -> Prompt:
        """Applies the chat template to a request, and tokenizes it."""
        options = {name: value for name, value in body.items() if name not in _NOT_FOR_SAMPLING}
        text = self._apply_template(body)
        if "tools" in body:
            self._check_tools(body, text)
        tokens = self._tokenizer.encode(text, add_special_tokens=False)
        if len(tokens) >= self._context_size:
            raise PromptTooLongError(f"The prompt has {len(tokens)} tokens, and the model holds {self._context_size}.")
        options["max_tokens"] = min(options["max_tokens"], self._context_size - len(tokens))
        return Prompt(tokens, options, seed, opens_thinking=text.rstrip().endswith("<think>"))

    def _apply_template(self, body: Body, *, is_prompt: bool = True) -> str:
        options = body.get("chat_template_kwargs", {}) | {"add_generation_prompt": is_prompt, "tokenize": False}
        messages = [_template_message(message) for message in body["messages"]]
        return str(self._tokenizer.apply_chat_template(messages, tools=body.get("tools"), **options))

    def _check_tools(self, body: Body, prompt: str) -> None:
        """Raises NoToolsError unless the template shows the tools, and writes calls in a form that we can read.

        A call that cannot be read would pass for an answer, so a sample is written with the template and read back.
        """
        if prompt == self._apply_template(body | {"tools": None}):
            raise NoToolsError("Its chat template ignores them.")
        name = body["tools"][0]["function"]["name"]
        sample_messages = [
            {"role": "user", "content": _SAMPLE_QUESTION},
            {"role": "assistant", "content": "", "tool_calls": [tool_call(_SAMPLE_CALL_ID, name, _SAMPLE_ARGUMENTS)]},
        ]
        conversation = self._apply_template(body | {"messages": sample_messages}, is_prompt=False)
        written_call = conversation.rpartition(_SAMPLE_QUESTION)[2]
        if _PART_OF_SAMPLE_CODE in written_call:
            _, calls = split_calls(written_call, [name])
            if calls != [(name, _SAMPLE_ARGUMENTS)]:
                raise NoToolsError("It writes its calls in a form that only a server such as vLLM can read.")

    def generate(self, prompts: list[Prompt]) -> list[Completion]:
        """Returns a reply for each of these prompts, which share their options. Out of memory, it halves the batch."""
        try:
            new_tokens = self._generate_tokens(prompts)
            return [self._decode(prompt, tokens) for prompt, tokens in zip(prompts, new_tokens, strict=True)]
        except torch.OutOfMemoryError:
            if len(prompts) == 1:
                raise
        half = len(prompts) // 2
        return self.generate(prompts[:half]) + self.generate(prompts[half:])

    def stop(self) -> None:
        """Makes generation fail at its next layer, in whatever thread it is, and so too any later one."""
        for layer in self._model.modules():
            layer.register_forward_pre_hook(_raise_stopped)

    def _generate_tokens(self, prompts: list[Prompt]) -> list[list[int]]:
        """Returns the tokens that follow each prompt."""
        options = prompts[0].options
        width = max(len(prompt.tokens) for prompt in prompts)
        rows = []
        attention_mask = []
        for prompt in prompts:
            padding = width - len(prompt.tokens)
            # Padding with a token of the row's own keeps it out of the repetition penalty.
            rows.append(prompt.tokens[:1] * padding + prompt.tokens)
            attention_mask.append([0] * padding + [1] * len(prompt.tokens))
        samplers = [] if options.get("temperature") == 0 else [_SeededSampler(prompts, self.device)]
        with torch.inference_mode():
            output = self._model.generate(
                input_ids=torch.tensor(rows, device=self.device),
                attention_mask=torch.tensor(attention_mask, device=self.device),
                max_new_tokens=options["max_tokens"],
                do_sample=False,
                repetition_penalty=float(options.get("repetition_penalty", 1)),
                logits_processor=transformers.LogitsProcessorList(samplers),
                eos_token_id=self._end_tokens,
                pad_token_id=self._end_tokens[0],
            )
        return list(output[:, width:].tolist())

    def _decode(self, prompt: Prompt, tokens: list[int]) -> Completion:
        """Returns the reply, up to its first end token. That token counts as output."""
        end = next((index for index, token in enumerate(tokens) if token in self._end_tokens), None)
        text = self._tokenizer.decode(tokens[:end])
        if prompt.opens_thinking:
            text = "<think>" + text
        return Completion(
            text,
            finish_reason="length" if end is None else "stop",
            input_tokens=len(prompt.tokens),
            output_tokens=len(tokens) if end is None else end + 1,
        )


def _raise_stopped(*_: object) -> None:
    raise RuntimeError("It was stopped.")


def _template_message(message: Json) -> Json:
    """Returns a message as templates take it: with its state among its fields, and each call's arguments an object."""
    converted = {**message, **message.get("state", {})}
    calls = []
    for call in message.get("tool_calls", ()):
        function = call["function"] | {"arguments": arguments_of(call["function"]["arguments"])}
        calls.append(call | {"function": function})
    if calls:
        converted["tool_calls"] = calls
    return converted


class _SeededSampler(transformers.LogitsProcessor):
    """Draws each row from its own generator, so that a sample does not depend on what shares its batch."""

    def __init__(self, prompts: list[Prompt], device: torch.device) -> None:
        options = prompts[0].options
        self._generators = [torch.Generator(device).manual_seed(prompt.seed) for prompt in prompts]
        self._warpers: list[Any] = [transformers.TemperatureLogitsWarper(float(options.get("temperature", 1)))]
        for name, warper in (
            ("top_k", transformers.TopKLogitsWarper),
            ("top_p", transformers.TopPLogitsWarper),
            ("min_p", transformers.MinPLogitsWarper),
        ):
            if options.get(name, 0) > 0:
                self._warpers.append(warper(options[name]))

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        """Draws a token for each row, and returns scores that leave greedy decoding no other choice."""
        for warper in self._warpers:
            scores = warper(input_ids, scores)
        probabilities = scores.float().softmax(-1)
        drawn = [
            torch.multinomial(row, 1, generator=generator)
            for row, generator in zip(probabilities, self._generators, strict=True)
        ]
        return torch.full_like(scores, -torch.inf).scatter(1, torch.stack(drawn), 0.0)
