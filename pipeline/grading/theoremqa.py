"""TheoremQA's rule for its tolerance."""

from dataclasses import replace

from thinkrun.modules.answers.kinds.gold import Gold, Rules

from .answers import AutoGrader


class TheoremQAGrader(AutoGrader):
    """A grader whose tolerance holds for every gold that is written as a decimal, even 1.0, and for lists of them."""

    def read(self, gold: str, rules: Rules) -> Gold:
        if "." in gold:
            rules = replace(rules, margin=max(rules.margin, rules.tolerance))
        return super().read(gold, rules)
