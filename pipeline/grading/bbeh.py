"""BIG-Bench Extra Hard's own matching rules, so that scores compare with published ones."""

from dataclasses import dataclass

from thinkrun.modules.answers.golds import read_gold
from thinkrun.modules.answers.kinds.gold import RIGHT, Gold, Match, Rules
from thinkrun.modules.answers.markup import as_words

from .answers import GoldGrader


class BBEHGrader(GoldGrader):
    def read(self, gold: str, rules: Rules) -> Gold:
        return _Target(gold, rules)


@dataclass(frozen=True)
class _Target(Gold):
    kind = "text"

    def describe(self) -> str:
        return f'"{as_words(self.text)}", by the rule of BIG-Bench Extra Hard'

    def compare(self, answer: str) -> Match:
        """The official rule gives the verdict. It is unsure where our own rules would say otherwise, or doubt."""
        if _is_official_match(self.text, answer):
            return RIGHT
        own = read_gold(self.text, self.rules).compare(answer)
        is_within_margin = own.right and self.rules.margin and own.doubt is None
        return RIGHT if is_within_margin else Match(False, "form" if own.right else own.doubt, own.is_other_kind)


def _is_official_match(gold: str, answer: str) -> bool:
    wanted = _normal(gold)
    given = _normal(answer.strip().partition("\n")[0])
    return (
        wanted.replace("'", "") == given.replace("'", "")
        or _same_float(wanted, given)
        or _is_bracketed(wanted, given)
        or _is_bracketed(given, wanted)
        or given == f"{wanted}?"
    )


def _is_bracketed(outer: str, inner: str) -> bool:
    return outer == f"[{inner}]" or (len(inner) == 1 and outer == f"({inner})")


def _normal(text: str) -> str:
    return as_words(text).lower().replace(", ", ",")


def _same_float(gold: str, answer: str) -> bool:
    try:
        # Beyond 2**53 a float would take neighbouring integers for equal.
        return float(gold) == float(answer) and abs(float(gold)) < 2**53
    except ValueError:
        return False
