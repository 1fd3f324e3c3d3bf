"""Short worked examples for each stage of PIPS. They show a weak model the form of a reply."""

from ..baselines.examples import LETTERS, PRODUCT
from ..programs.extraction import fenced
from ..sandbox import Execution


def _example(problem: str, symbols: str, expression: str, value: str) -> dict[str, str]:
    """Returns one example with the fields of both the synthesis and the critique. Each stage shows only its own."""
    symbols_block = fenced(symbols, "json")
    program_block = fenced(f"def solve(symbols):\n    return {expression}")
    return {
        "problem": problem,
        "attempt": "\n".join([symbols_block, program_block, Execution(value=value).report()]),
        "symbols_and_program": "\n".join([symbols_block, program_block]),
        "issues": "None.",
        "verdict": "pass",
    }


SYNTHESIZED = (
    _example(LETTERS, '{"word": "banana", "letter": "a"}', 'symbols["word"].count(symbols["letter"])', "3"),
    _example(PRODUCT, '{"a": 47, "b": 12}', 'symbols["a"] * symbols["b"]', "564"),
)


def rating_examples(criteria_count: int) -> list[dict[str, str]]:
    """Returns two examples for the switch: one rated low on every criterion, and one rated high."""
    scores = {"Is the remark 'lovely weather' sarcastic in a storm?": 0.1, PRODUCT: 0.9}
    examples = []
    for problem, score in scores.items():
        lines = [f"{number}: {score}" for number in range(1, criteria_count + 1)]
        examples.append({"problem": problem, "scores": "\n".join(lines)})
    return examples
