"""Has Inspect itself write logs of several kinds, with its mock model. Run it with Inspect's Python: FOLDER."""

import re
import sys

from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, choice, match, mean, model_graded_fact, scorer
from inspect_ai.solver import generate, multiple_choice, solver

SUMS = [Sample(f"What is {n} + {n}?", target=str(2 * n), id=f"sum-{n}") for n in range(1, 7)]


def model(reply, name="mock", tokens=(100, 10)):
    def respond(messages, *_):
        output = reply(messages[-1].text)
        output = ModelOutput.from_content(name, output) if isinstance(output, str) else output
        output.usage = ModelUsage(input_tokens=tokens[0], output_tokens=tokens[1], total_tokens=sum(tokens))
        return output

    return get_model(f"mockllm/{name}", custom_outputs=respond, memoize=False)


def add(question):
    """Is wrong on multiples of three."""
    n = int(re.findall(r"\d+", question)[-1])
    return f"The answer is {2 * n + (n % 3 == 0)}"


def fail_on_four(question):
    if "4" in question:
        raise RuntimeError("The server is down.")
    return add(question)


@scorer(metrics={"right": [accuracy()], "short": [mean()]})
def two_scores():
    async def score(state, target):
        return Score(value={"right": state.output.completion.endswith(f" {target.text}"), "short": 0.25})

    return score


@solver
def with_helper():
    helper = model(lambda _: "A hint.", "helper")

    async def solve(state, generate):
        await helper.generate("A hint, please.")
        return await generate(state)

    return solve


def write(task, answering, **options):
    eval(task, model=answering, log_dir=sys.argv[1], display="none", **options)


numeric = match(numeric=True)
write(Task(SUMS, scorer=numeric, name="sums"), model(add), log_format="json", limit=(1, 5))
write(Task(SUMS, scorer=two_scores(), name="mapping"), model(add))
write(Task(SUMS, scorer=numeric, name="failing"), model(fail_on_four), max_samples=1)
write(Task(SUMS, solver=with_helper(), scorer=numeric, name="helped"), model(add))
judge = model(lambda _: "GRADE: P", "judge", tokens=(5000, 500))
graded = Task(SUMS, solver=generate(), scorer=model_graded_fact(partial_credit=True), name="graded")
write(graded, model(add), model_roles={"grader": judge})
submitting = model(lambda question: ModelOutput.for_tool_call("mock", "submit", {"answer": add(question)}))
write(Task(SUMS, solver=react(), scorer=numeric, name="agent"), submitting)
primes = Sample("Which are prime?", choices=["2", "4", "5"], target=["A", "C"])
several = Task([primes], solver=multiple_choice(multiple_correct=True), scorer=choice(), name="primes")
write(several, model(lambda _: "ANSWER: A,C"))
contents = [[ContentText(text="How many?"), ContentImage(image=f"data:image/png;base64,{x * 400}")] for x in "AB"]
pictures = [Sample([ChatMessageUser(content=content)], target=["1", "one"]) for content in contents]
write(Task(pictures, scorer=match(), name="pictures"), model(lambda _: "one"))
