"""Numbered questions, and models that are right on those that a test chooses."""

import re

from tests.support.endpoint import completion
from tests.support.project import python


def numbered(project, count, name="mine.jsonl"):
    return project.questions([{"id": n, "question": f"Number {n}?", "answer": n} for n in range(count)], name)


def number_of(request):
    return int(re.search(r"Number (\d+)", request.text)[1])


def route_of(request):
    return "pot" if "Python program" in request.text else "cot" if "step by step" in request.text else "direct"


def skilled(is_right, tokens=lambda model, route: 10):
    """`is_right` takes the model's name, the strategy's and the question's number."""

    def reply(request):
        model, route, number = request["model"], route_of(request), number_of(request)
        answer = number if is_right(model, route, number) else -1
        text = python(f"answer = {answer}") if route == "pot" else f"\\boxed{{{answer}}}"
        return completion(text, usage=(100, tokens(model, route)))

    return reply
