"""BIG-Bench Extra Hard's own matching rules, so that scores compare with published ones."""

from dataclasses import dataclass

from thinkrun.modules.answers.kinds.gold import Gold, Rules
from thinkrun.modules.answers.markup import as_words

from .answers import GoldGrader
from .official import OfficialGold


class BBEHGrader(GoldGrader):
    """A grader that follows the official rule of BIG-Bench Extra Hard."""

    def read(self, gold: str, rules: Rules) -> Gold:
        return _BBEHGold(gold, rules)


@dataclass(frozen=True)
class _BBEHGold(OfficialGold):
    """A gold of BIG-Bench Extra Hard."""

    def describe(self) -> str:
        return f'"{as_words(self.text)}", by the rule of BIG-Bench Extra Hard'

    def is_official_match(self, answer: str) -> bool:
        """Tells whether the answer's first line is the gold, but for case, apostrophes, brackets or a question mark."""
        first_line = answer.strip().partition("\n")[0]
        expected = _normalized(self.text)
        given = _normalized(first_line)
        return (
            expected.replace("'", "") == given.replace("'", "")
            or _same_float(expected, given)
            or _is_bracketed(expected, given)
            or _is_bracketed(given, expected)
            or given == f"{expected}?"
        )


def _is_bracketed(outer: str, inner: str) -> bool:
    """Returns whether `outer` is `inner` in square brackets, or in round ones if that is one character, as in (b)."""
    return outer == f"[{inner}]" or (len(inner) == 1 and outer == f"({inner})")


def _normalized(text: str) -> str:
    return as_words(text).lower().replace(", ", ",")


def _same_float(gold: str, answer: str) -> bool:
    try:
        # Beyond 2**53 a float would take neighbouring integers for equal.
        return float(gold) == float(answer) and abs(float(gold)) < 2**53
    except ValueError:
        return False
