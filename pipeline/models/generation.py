"""Batched generation with transformers. The only file that needs torch."""

from dataclasses import dataclass
from typing import Any

import torch
import transformers

from .protocols.forms import arguments_of, tool_call
from .written_calls import split_calls

_NOT_FOR_SAMPLING = ("messages", "chat_template_kwargs", "tools", "tool_choice")
_SAMPLE_ARGUMENTS = {"code": 'sample = "one"\nprint(sample)'}


class PromptTooLongError(Exception):
    pass


class NoToolsError(Exception):
    pass


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    options: dict[str, Any]
    seed: int
    opens_thinking: bool


class Generator:
    def __init__(self, name: str, revision: str | None, device: str | None, dtype: str | None) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = torch.device(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        if not self._tokenizer.chat_template:
            raise ValueError("It has no chat template.")
        # Most processors emulate 16-bit arithmetic, slowly.
        dtype = dtype or ("float32" if self.device.type == "cpu" else "auto")
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=dtype)
        self._model = model.to(self.device).eval()
        self._context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 1 << 30
        ends = model.generation_config.eos_token_id
        self._ends = sorted({*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None})

    def prepare(self, body: dict[str, Any], seed: int) -> Prompt:
        options = {name: value for name, value in body.items() if name not in _NOT_FOR_SAMPLING}
        text = self._laid_out(body)
        if "tools" in body:
            self._check_tools(body, text)
        tokens = self._tokenizer.encode(text, add_special_tokens=False)
        if len(tokens) >= self._context:
            raise PromptTooLongError(f"The prompt has {len(tokens)} tokens, and the model holds {self._context}.")
        options["max_tokens"] = min(options["max_tokens"], self._context - len(tokens))
        return Prompt(tokens, options, seed, text.rstrip().endswith("<think>"))

    def _laid_out(self, body: dict[str, Any], *, is_prompt: bool = True) -> str:
        options = body.get("chat_template_kwargs", {}) | {"add_generation_prompt": is_prompt, "tokenize": False}
        messages = list(map(_for_template, body["messages"]))
        return str(self._tokenizer.apply_chat_template(messages, tools=body.get("tools"), **options))

    def _check_tools(self, body: dict[str, Any], prompt: str) -> None:
        """A call in a form that cannot be read would pass for an answer, so one is laid out and read back."""
        if prompt == self._laid_out(body | {"tools": None}):
            raise NoToolsError("Its chat template ignores them.")
        name, asked = body["tools"][0]["function"]["name"], [{"role": "user", "content": "(asked)"}]
        call = {"role": "assistant", "content": "", "tool_calls": [tool_call("123456789", name, _SAMPLE_ARGUMENTS)]}
        written = self._laid_out(body | {"messages": [*asked, call]}, is_prompt=False).rpartition("(asked)")[2]
        if "print(sample)" in written and split_calls(written, [name])[1] != [(name, _SAMPLE_ARGUMENTS)]:
            raise NoToolsError("It writes its calls in a form that only a server such as vLLM can read.")

    def generate(self, prompts: list[Prompt]) -> list[dict[str, Any]]:
        """One reply for each of these prompts, which share their options."""
        try:
            return list(map(self._reply, prompts, self._continue(prompts)))
        except torch.OutOfMemoryError:
            if len(prompts) == 1:
                raise
        half = len(prompts) // 2
        return self.generate(prompts[:half]) + self.generate(prompts[half:])

    def stop(self) -> None:
        """Generation fails at its next layer, in whatever thread it is, and so does any later one."""
        for layer in self._model.modules():
            layer.register_forward_pre_hook(_refuse)

    def _continue(self, prompts: list[Prompt]) -> list[list[int]]:
        options, width = prompts[0].options, max(len(prompt.tokens) for prompt in prompts)
        # Padding with a token of the row's own keeps it out of the repetition penalty.
        rows = [prompt.tokens[:1] * (width - len(prompt.tokens)) + prompt.tokens for prompt in prompts]
        mask = [[0] * (width - len(prompt.tokens)) + [1] * len(prompt.tokens) for prompt in prompts]
        samplers = [] if options.get("temperature") == 0 else [_SeededSampler(prompts, self.device)]
        with torch.inference_mode():
            output = self._model.generate(
                input_ids=torch.tensor(rows, device=self.device),
                attention_mask=torch.tensor(mask, device=self.device),
                max_new_tokens=options["max_tokens"],
                do_sample=False,
                repetition_penalty=float(options.get("repetition_penalty", 1)),
                logits_processor=transformers.LogitsProcessorList(samplers),
                eos_token_id=self._ends,
                pad_token_id=self._ends[0],
            )
        return list(output[:, width:].tolist())

    def _reply(self, prompt: Prompt, tokens: list[int]) -> dict[str, Any]:
        end = next((index for index, token in enumerate(tokens) if token in self._ends), None)
        return {
            "text": "<think>" * prompt.opens_thinking + self._tokenizer.decode(tokens[:end]),
            "finish_reason": "length" if end is None else "stop",
            "input_tokens": len(prompt.tokens),
            "output_tokens": len(tokens) if end is None else end + 1,
        }


def _refuse(*_: object) -> None:
    raise RuntimeError("It was stopped.")


def _for_template(message: dict[str, Any]) -> dict[str, Any]:
    """Templates take a call's arguments as an object."""
    calls = [
        call | {"function": call["function"] | {"arguments": arguments_of(call["function"]["arguments"])}}
        for call in message.get("tool_calls", ())
    ]
    return {**message, **message.get("state", {})} | ({"tool_calls": calls} if calls else {})


class _SeededSampler(transformers.LogitsProcessor):
    """Draws each row from its own generator, so that a sample does not depend on what shares its batch."""

    def __init__(self, prompts: list[Prompt], device: torch.device) -> None:
        options = prompts[0].options
        self._generators = [torch.Generator(device).manual_seed(prompt.seed) for prompt in prompts]
        self._filters: list[Any] = [transformers.TemperatureLogitsWarper(float(options.get("temperature", 1)))]
        for name, warper in (
            ("top_k", transformers.TopKLogitsWarper),
            ("top_p", transformers.TopPLogitsWarper),
            ("min_p", transformers.MinPLogitsWarper),
        ):
            if options.get(name, 0) > 0:
                self._filters.append(warper(options[name]))

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        for narrow in self._filters:
            scores = narrow(input_ids, scores)
        odds = zip(scores.float().softmax(-1), self._generators, strict=True)
        drawn = torch.stack([torch.multinomial(row, 1, generator=generator) for row, generator in odds])
        return torch.full_like(scores, -torch.inf).scatter(1, drawn, 0.0)
