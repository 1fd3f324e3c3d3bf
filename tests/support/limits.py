"""Providers' limits. Each says whether a request may start now, and if not, when to come back."""

import math
import random
from collections import deque


class Unlimited:
    def refusal(self, now, running):
        return None


class FixedWindow:
    def __init__(self, count, seconds):
        self.count, self.seconds, self.window, self.used = count, seconds, None, 0

    def refusal(self, now, running):
        if (window := now // self.seconds) != self.window:
            self.window, self.used = window, 0
        self.used += 1
        return None if self.used <= self.count else (window + 1) * self.seconds - now


class SlidingWindow:
    def __init__(self, count, seconds):
        self.seconds, self.times = seconds, deque([-math.inf] * count, count)

    def refusal(self, now, running):
        wait = self.times[0] + self.seconds - now
        return wait if wait > 0 else self.times.append(now)


class Bucket:
    def __init__(self, count, seconds):
        self.size, self.rate, self.tokens, self.at = count, count / seconds, count, 0

    def refusal(self, now, running):
        self.tokens, self.at = min(self.size, self.tokens + (now - self.at) * self.rate), now
        if self.tokens < 1:
            return (1 - self.tokens) / self.rate
        self.tokens -= 1
        return None


class AtOnce:
    def __init__(self, count):
        self.count = count

    def refusal(self, now, running):
        return 1 if running >= self.count else None


class AtRandom:
    def __init__(self, share):
        self.share, self.draw = share, random.Random(0)

    def refusal(self, now, running):
        return 0 if self.draw.random() < self.share else None


class Until:
    """A limit that is lifted."""

    def __init__(self, seconds, limit):
        self.seconds, self.limit = seconds, limit

    def refusal(self, now, running):
        return self.limit.refusal(now, running) if now < self.seconds else None
