"""How much of a score rests on verdicts that the rules were unsure of."""

from collections import Counter
from collections.abc import Sequence

from ..records import Result, Unsure


def unsure_in(rows: Sequence[Result]) -> Unsure | None:
    """The range is what the score would be if all that no judge settled were wrong, and if all were right."""
    if not (doubted := [row for row in rows if row.unsure]):
        return None
    total, unsettled = sum(row.points for row in rows), [row for row in doubted if row.overruled is None]
    least = total - sum(row.points for row in unsettled)
    return Unsure(
        n=len(unsettled),
        low=least / len(rows),
        high=(least + len(unsettled)) / len(rows),
        kinds=dict(Counter(str(row.unsure) for row in unsettled).most_common()),
        judged=len(doubted) - len(unsettled),
        overruled=sum(bool(row.overruled) for row in doubted),
    )
