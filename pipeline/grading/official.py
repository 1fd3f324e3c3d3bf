"""What the graders share that follow a benchmark's official rule."""

from dataclasses import dataclass

from thinkrun.modules.answers.golds import read_gold
from thinkrun.modules.answers.kinds.gold import RIGHT, Gold, Match


@dataclass(frozen=True)
class OfficialGold(Gold):
    """A gold that is compared by its benchmark's rule, whatever its kind. Subclasses write `is_official_match`."""

    kind = "text"

    def is_official_match(self, answer: str) -> bool:
        raise NotImplementedError

    def usual_match(self, answer: str) -> Match:
        """Compares by the rules for a user's own data."""
        return read_gold(self.text, self.rules).compare(answer)

    def compare(self, answer: str) -> Match:
        """Grades by the official rule. A mismatch is unsure where the usual rules accept the answer, or are unsure."""
        if self.is_official_match(answer):
            return RIGHT
        usual_match = self.usual_match(answer)
        # The official rule has no margin, so where the user sets one, a sure match by the usual rules counts too.
        if self.rules.margin and usual_match.right and usual_match.unsure is None:
            return RIGHT
        unsure = "form" if usual_match.right else usual_match.unsure
        return Match(False, unsure, usual_match.is_other_kind)
