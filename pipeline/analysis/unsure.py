"""Works out how much of a score rests on grades that the rules were unsure of."""

from collections import Counter
from collections.abc import Sequence

from ..records import Result, Unsure


def unsure_in(results: Sequence[Result]) -> Unsure | None:
    """Counts the uncertain grades among scored results, or returns None if there is none.

    The range is what the score would be if all that no judge settled were wrong, and if all were right.
    """
    uncertain = [result for result in results if result.unsure]
    if not uncertain:
        return None
    unsettled = [result for result in uncertain if result.overruled is None]
    total_points = sum(result.points for result in results)
    settled_points = total_points - sum(result.points for result in unsettled)
    return Unsure(
        n=len(unsettled),
        low=settled_points / len(results),
        high=(settled_points + len(unsettled)) / len(results),
        kinds=dict(Counter(str(result.unsure) for result in unsettled).most_common()),
        judged=len(uncertain) - len(unsettled),
        overruled=sum(1 for result in uncertain if result.overruled),
    )
