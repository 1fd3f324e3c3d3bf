"""InfiAgent-DABench's own matching rule, so that scores compare with published ones."""

from dataclasses import dataclass

from thinkrun.modules.answers.golds import read_gold
from thinkrun.modules.answers.kinds.gold import OTHER_KIND, RIGHT, Gold, Match, Rules, combine_matches
from thinkrun.modules.answers.named_values import read_named_values

from ..records import Instance
from .answers import GoldGrader
from .official import OfficialGold

_TOLERANCE = 1e-6


class DABenchGrader(GoldGrader):
    """A grader that follows the official rule of InfiAgent-DABench: every `@name[value]` of the gold must match."""

    def read(self, gold: str, rules: Rules) -> Gold:
        return _DABenchGold(gold, rules)

    def objection(self, instance: Instance) -> str | None:
        if read_named_values(instance.gold):
            return None
        return f'its answer "{instance.gold[:60]}" has no @name[value]'


@dataclass(frozen=True)
class _DABenchGold(OfficialGold):
    """Named values. An answer may have further ones."""

    def describe(self) -> str:
        return f"{self.text}, by the rule of InfiAgent-DABench"

    def is_official_match(self, answer: str) -> bool:
        given = read_named_values(answer)
        return all(name in given and _is_same(value, given[name]) for name, value in self._expected.items())

    def usual_match(self, answer: str) -> Match:
        given = read_named_values(answer)
        if not given:
            return OTHER_KIND
        matches = []
        for name, value in self._expected.items():
            if name not in given:
                matches.append(Match(False, "form"))
            elif _is_same(value, given[name]):
                matches.append(RIGHT)
            else:
                matches.append(read_gold(value, self.rules).compare(given[name]))
        return combine_matches(matches)

    @property
    def _expected(self) -> dict[str, str]:
        return read_named_values(self.text)


def _is_same(expected: str, given: str) -> bool:
    try:
        return expected == given or abs(float(expected) - float(given)) < _TOLERANCE
    except ValueError:
        return False
