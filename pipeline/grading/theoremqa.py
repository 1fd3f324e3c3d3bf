"""TheoremQA's rule for its tolerance."""

from thinkrun.modules.answers.equivalence import within_margin

from .answers import AutoGrader


class TheoremQAGrader(AutoGrader):
    """The tolerance holds for every gold that is written as a decimal, such as 1.0, and for lists of them."""

    def same(self, gold: str, answer: str, question: str) -> bool:
        is_near = "." in gold and within_margin(gold, answer, question, self.tolerance)
        return is_near or super().same(gold, answer, question)

    def margin_for(self, gold: str) -> float:
        return max(self.margin, self.tolerance * ("." in gold))
