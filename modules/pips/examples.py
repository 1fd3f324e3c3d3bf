"""Short worked examples for each stage of PIPS. They show a weak model the form of a reply."""

from ..baselines.examples import LETTERS, PRODUCT
from ..programs.extraction import fenced
from ..sandbox import Execution


def _example(problem: str, symbols: str, expression: str, value: str) -> dict[str, str]:
    parts = fenced(symbols, "json"), fenced(f"def solve(symbols):\n    return {expression}")
    return {
        "problem": problem,
        "attempt": "\n".join([*parts, Execution(value=value).report()]),
        "symbols_and_program": "\n".join(parts),
        "issues": "None.",
        "verdict": "pass",
    }


SYNTHESIZED = (
    _example(LETTERS, '{"word": "banana", "letter": "a"}', 'symbols["word"].count(symbols["letter"])', "3"),
    _example(PRODUCT, '{"a": 47, "b": 12}', 'symbols["a"] * symbols["b"]', "564"),
)


def rated(count: int) -> list[dict[str, str]]:
    problems = {"Is the remark 'lovely weather' sarcastic in a storm?": 0.1, PRODUCT: 0.9}
    return [
        {"problem": problem, "scores": "\n".join(f"{number}: {score}" for number in range(1, count + 1))}
        for problem, score in problems.items()
    ]
