"""Scripting an endpoint stage by stage."""

from collections import defaultdict


class Script:
    """Answers each stage of a strategy from its own list of replies, whose last one repeats."""

    def __init__(self, strategy, **replies):
        self._openings = {stage.signature.instructions: stage.name for stage in strategy.predictors()}
        self._replies = {name: value if isinstance(value, list) else [value] for name, value in replies.items()}
        self.requests = defaultdict(list)

    def __call__(self, request):
        name = self._openings[max((text for text in self._openings if text in request.texts[0]), key=len)]
        self.requests[name].append(request)
        replies = self._replies[name]
        reply = replies[min(len(self.requests[name]), len(replies)) - 1]
        return reply(request) if callable(reply) else reply

    def prompts(self, name):
        return [request.text for request in self.requests[name]]

    @property
    def counts(self):
        return {name: len(requests) for name, requests in self.requests.items() if requests}
