"""BIG-Bench Extra Hard's own matching rules, so that scores compare with published ones."""

from thinkrun.modules.answers.markup import as_words

from .answers import GoldGrader


class BBEHGrader(GoldGrader):
    kind = "text"

    def same(self, gold: str, answer: str, question: str) -> bool:
        wanted, given = _normal(gold), _normal(answer.strip().partition("\n")[0])
        return (
            wanted.replace("'", "") == given.replace("'", "")
            or _same_float(wanted, given)
            or any(
                outer in (f"[{inner}]", f"({inner})" if len(inner) == 1 else None)
                for outer, inner in ((wanted, given), (given, wanted))
            )
            or given == f"{wanted}?"
        )


def _normal(text: str) -> str:
    return as_words(text).lower().replace(", ", ",")


def _same_float(gold: str, answer: str) -> bool:
    try:
        # Beyond 2**53 a float would take neighbouring integers for equal.
        return float(gold) == float(answer) and abs(float(gold)) < 2**53
    except ValueError:
        return False
