"""The rate limiter against a limited provider, on a clock that only pretends to run."""

import heapq
import itertools
import math
import random

from thinkrun.pipeline.models.rate_limiter import RateLimiter

TICK_SECONDS = 0.01
REFUSAL_SECONDS = 0.03  # until a refusal arrives


def simulate(limit, requests, latency, workers=16, retry_after=False, free_refusals=False, seed=0):
    """Returns the seconds that all requests take, and the number of refusals.

    With `free_refusals`, a refusal takes no time and slows nothing down, which gives the least possible time.
    """
    now = 0.0
    rng = random.Random(seed)
    order = itertools.count()
    limiter = RateLimiter(workers, 10, lambda: now)
    responses = []  # a heap of (arrival, order, ticket, wait); `wait` is None unless it is a refusal
    running = []  # a heap of the times at which the accepted requests end
    answered = 0
    refusals = 0
    while answered < requests:
        while running and running[0] <= now:
            heapq.heappop(running)
        while responses and responses[0][0] <= now:
            _, _, ticket, wait = heapq.heappop(responses)
            if wait is None:
                answered += 1
                limiter.done(ticket, answered=True)
            else:
                refusals += 1
                limiter.refused(ticket, math.ceil(wait) if retry_after else 0)
        while answered + len(responses) < requests:
            ticket = limiter.take()
            if ticket is None:
                break
            wait = limit.refusal(now, len(running))
            if wait is None:
                arrival = now + latency * rng.lognormvariate(0, 0.5)
                heapq.heappush(running, arrival)
            elif free_refusals:
                limiter.done(ticket, answered=False)
                break
            else:
                arrival = now + REFUSAL_SECONDS
            heapq.heappush(responses, (arrival, next(order), ticket, wait))
        now += TICK_SECONDS
    return now, refusals
