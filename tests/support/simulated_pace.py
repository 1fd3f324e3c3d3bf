"""The pace against a limited provider, on a clock that only pretends to run."""

import heapq
import itertools
import math
import random

from thinkrun.pipeline.models.pace import Pace

STEP, ROUND_TRIP = 0.01, 0.03


def simulate(limit, requests, latency, workers=16, retry_after=False, paced=True, seed=0):
    """The seconds that all requests take, and the refusals. Unpaced, a refusal is free, which gives the least time."""
    now, draw, order = 0.0, random.Random(seed), itertools.count()
    pace, under_way, running = Pace(workers, 10, lambda: now), [], []
    answered = refusals = 0
    while answered < requests:
        while running and running[0] <= now:
            heapq.heappop(running)
        while under_way and under_way[0][0] <= now:
            _, _, ticket, wait = heapq.heappop(under_way)
            if wait is None:
                answered += 1
                pace.done(ticket, answered=True)
            else:
                refusals += 1
                pace.refused(ticket, math.ceil(wait) * retry_after)
        while answered + len(under_way) < requests and (ticket := pace.take()):
            if (wait := limit.refusal(now, len(running))) is None:
                heapq.heappush(running, ends := now + latency * draw.lognormvariate(0, 0.5))
            elif not paced:
                pace.done(ticket, answered=False)
                break
            heapq.heappush(under_way, (ends if wait is None else now + ROUND_TRIP, next(order), ticket, wait))
        now += STEP
    return now, refusals
