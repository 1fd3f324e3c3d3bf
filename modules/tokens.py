"""The token counts of one model call."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tokens:
    """What a provider counted for one call. A count is None if it is unknown.

    Records of a call inherit from this class, so that the counts are stored flat, beside their other fields.

    Attributes:
        input_tokens: The whole prompt, including what the provider's prompt cache read and wrote.
        output_tokens: The whole reply, including reasoning.
        reasoning_tokens: The part of the output that was reasoning.
        cached_tokens: The part of the input that the provider read from its prompt cache.
        cache_write_tokens: The part of the input that the provider wrote to its prompt cache.
    """

    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
