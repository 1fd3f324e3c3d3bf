"""BIG-Bench Extra Hard's own matching rules, so that scores compare with published ones."""

from dataclasses import dataclass

from thinkrun.modules.answers.golds import read_gold
from thinkrun.modules.answers.kinds.gold import RIGHT, Gold, Match, Rules
from thinkrun.modules.answers.markup import as_words

from .answers import GoldGrader


class BBEHGrader(GoldGrader):
    """A grader that follows the official rule of BIG-Bench Extra Hard."""

    def read(self, gold: str, rules: Rules) -> Gold:
        return _BBEHGold(gold, rules)


@dataclass(frozen=True)
class _BBEHGold(Gold):
    """A gold that is compared by the official rule, whatever its kind."""

    kind = "text"

    def describe(self) -> str:
        return f'"{as_words(self.text)}", by the rule of BIG-Bench Extra Hard'

    def compare(self, answer: str) -> Match:
        """Grades by the official rule. A mismatch is unsure where the usual rules accept the answer, or are unsure."""
        if _is_official_match(self.text, answer):
            return RIGHT
        usual_match = read_gold(self.text, self.rules).compare(answer)
        # The official rule has no margin, so where the user sets one, a sure match by the usual rules counts too.
        if self.rules.margin and usual_match.right and usual_match.unsure is None:
            return RIGHT
        unsure = "form" if usual_match.right else usual_match.unsure
        return Match(False, unsure, usual_match.is_other_kind)


def _is_official_match(gold: str, answer: str) -> bool:
    """Returns whether the answer's first line is the gold, but for case, apostrophes, brackets or a question mark."""
    first_line = answer.strip().partition("\n")[0]
    expected = _normalized(gold)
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
