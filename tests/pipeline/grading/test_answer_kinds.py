"""Each gold is read as its kind. All cases here and in the fixtures are invented and model-labelled."""

import random
import string

import pytest

from tests.support.grading import grade_reply
from tests.support.project import ROOT, python, read_jsonl
from tests.support.replay import replay
from thinkrun.modules import Problem
from thinkrun.modules.answers.golds import read_gold
from thinkrun.modules.answers.kinds.gold import Rules
from thinkrun.pipeline.grading.named import grader_named
from thinkrun.pipeline.records import Instance

FIXTURES = ROOT / "tests/fixtures"
CASES = read_jsonl(FIXTURES / "answer_kinds.jsonl")
PRINTED = read_jsonl(FIXTURES / "printed_words.jsonl")
# The question, the gold, right replies and wrong ones.
TWINS = [line.replace("\\n", "\n").split(" ¦ ") for line in (FIXTURES / "twin_answers.txt").read_text().splitlines()]
SURE_MATCH = (True, None)


def test_the_cases_are_graded_as_labelled():
    assert [c for c in CASES if grade_reply(c["question"], c["gold"], c["reply"])[0] != c["correct"]] == []


def test_a_gold_that_has_no_word_matches_no_word_of_the_question():
    is_right, _ = grade_reply("Which king or what lake?", ".", "\\boxed{king}")
    assert not is_right


@pytest.mark.slow
def test_the_cases_are_graded_as_labelled_in_a_run(project):
    rows = replay(project, [(case["question"], case["gold"], case["reply"]) for case in CASES])
    assert [case for case, row in zip(CASES, rows, strict=True) if row["score"] != case["correct"]] == []


def test_of_kinds_that_the_rules_do_not_know_no_wrong_answer_is_surely_right():
    cases = read_jsonl(FIXTURES / "further_kinds.jsonl")
    grades = [grade_reply(case["question"], case["gold"], case["reply"]) for case in cases]
    misgraded = [(case, grade) for case, grade in zip(cases, grades, strict=True) if grade[0] != case["correct"]]
    print(
        len(misgraded),
        "of",
        len(cases),
        "are misgraded,",
        sum(not grade[1] for _, grade in misgraded),
        "of them as sure",
    )
    assert [case for case, grade in misgraded if grade == SURE_MATCH] == []
    assert len(misgraded) <= 0.07 * len(cases)


@pytest.mark.parametrize(("question", "gold", "right", "wrong"), TWINS, ids=[row[1] for row in TWINS])
def test_right_answers_and_their_wrong_twins(question, gold, right, wrong):
    assert [reply for reply in wrong.split("|") if grade_reply(question, gold, reply)[0]] == []
    assert [reply for reply in right.split("|") if not grade_reply(question, gold, reply)[0]] == []


@pytest.mark.parametrize(
    ("question", "golds", "kind"),
    [
        ("?", "12|-3/4|$5.20|3 km north|5% increase|forty-two|1.234,5|(7)", "number"),
        ("?", "2021-04-09|March 3, 1902|17:05|5 a.m.|noon", "date or time"),
        ("?", "3-1|2+2|1915-16|0x3f|KL418|4x6|007|1.2.3|2x|H2O|Apollo 11|<15", "label"),
        ("Which version is it?", "3.10", "label"),
        ("Differentiate x^2.", "2x|x+1|2\\sqrt{2}|2^{10}|y = 2x", "expression"),
        ("What is the ratio?", "3:4|1:20", "expression"),
        ("What does f('a') return?", "'A'|['A', 'B']|{'a': 1}|=SUM(A1:A2)", "code literal"),
        ("?", "Reyes, Novak|[2, 9]|9 4 1", "list"),
        ("?", 'Oslo|"Low Tide"|father-in-law|A+|N/A|AC/DC', "text"),
    ],
)
def test_the_kind_of_a_gold(question, golds, kind):
    assert [gold for gold in golds.split("|") if read_gold(gold, Rules(question)).kind != kind] == []


@pytest.mark.parametrize(
    ("question", "gold", "reply", "expected"),
    [
        ("How many pens?", "7", "The answer is 7 pens.", SURE_MATCH),
        ("How many pens?", "7", "The answer is 7 boxes.", (True, "words")),
        ("How many pens?", "7", "The answer is probably 7.", (True, "words")),
        ("How many pens?", "7", "The answer is 7, and we are done.", (True, "words")),
        ("How many pens?", "7", "The answer is 7. Wait, that may be off.", (True, "hedge")),
        ("How many pens?", "7", "It is \\boxed{7} if none is lost.", (True, "hedge")),
        ("How many pens?", "7", "She has more than \\boxed{7}.", (True, "words")),
        ("How long?", "5 hours", "It takes \\boxed{5} minutes.", (True, "unit")),
        ("How far north is it?", "3 km north", "Answer: 3", SURE_MATCH),
        ("How far north or south is it?", "3 km north", "Answer: 3", (False, "words")),
        ("Which?\n(A) oak\n(B) elm", "A", "Answer: (A) oak", SURE_MATCH),
        ("Which?\n(A) oak\n(B) elm", "A", "Answer: (A) elm", (True, "words")),
        ("When?", "03/04/2021", "Answer: 3/4/2021", SURE_MATCH),
        ("When?", "03/04/2021", "Answer: 3 April 2021", (True, "ambiguous")),
        ("When? Use DD/MM/YYYY.", "03/04/2021", "Answer: 3 April 2021", SURE_MATCH),
        ("When? Use DD/MM/YYYY.", "03/04/2021", "Answer: March 4, 2021", (False, None)),
        ("It is 02/25/2021. What is it in a week?", "03/04/2021", "Answer: March 4, 2021", SURE_MATCH),
        ("What share?", "0.67", "Answer: 0.6667", (False, "rounding")),
    ],
)
def test_only_what_was_wholly_understood_is_sure(question, gold, reply, expected):
    assert grade_reply(question, gold, reply) == expected


@pytest.mark.slow
def test_the_rest_of_the_column_settles_a_date_even_outside_the_limit_and_in_a_regrading(project):
    project.endpoint.reply = "Answer: March 4, 2021"
    dataset = project.questions([("When?", "03/04/2021"), ("And then?", "25/04/2021")])
    project.run(*dataset, "ids=[1]")
    assert project.command("regrade", "dataset.grader=auto").status == 0
    rows = [row for folder in project.runs() for row in read_jsonl(folder / "results.jsonl")]
    assert [(row["score"], row.get("unsure")) for row in rows] == [(0, None), (0, None)]


@pytest.mark.parametrize(
    ("grader", "margin", "score"), [("auto", None, 1), ("number", None, 1), ("math", None, 0), ("auto", 0.002, 0)]
)
def test_a_published_rule_or_a_stated_margin_replaces_rounding(grader, margin, score):
    instance = Instance("1", Problem("How much?"), "1.23")
    assert grader_named(grader, None, margin).grade("1.2345", instance).score == score


def test_printed_words_are_graded_as_the_same_words_in_a_reply(project):
    replies = [(case["question"], case["gold"], case["words"]) for case in PRINTED]
    programs = [(question, gold, python(f"print({words!r})")) for question, gold, words in replies]
    rows = replay(project, programs, "strategy=pot")
    assert [row["score"] for row in rows] == [1] * len(PRINTED)
    assert [row.get("unsure") for row in rows] == [grade_reply(*reply)[1] for reply in replies]


def with_one_change(draw, text, alphabet):
    place = draw.choice([n for n, character in enumerate(text) if character in alphabet])
    return text[:place] + draw.choice(alphabet.replace(text[place], "")) + text[place + 1 :]


def filled(draw, shape):
    """Each 9 becomes a digit from 1 to 9, and each Z a capital letter."""
    choices = {"9": "123456789", "Z": string.ascii_uppercase}
    return "".join(draw.choice(choices.get(character, character)) for character in shape)


def check_no_sure_match(draw, gold, other):
    phrasing = draw.choice(["The answer is {}.", "\\boxed{{{}}}", "Final answer: **{}**", "{}"])
    assert grade_reply("What is it?", gold, phrasing.format(gold))[0], gold
    assert grade_reply("What is it?", gold, phrasing.format(other)) != SURE_MATCH, (gold, other)


def test_changing_one_digit_never_leaves_a_sure_match():
    draw = random.Random(0)
    shapes = """99999|99.99|9.9999999999999|999999999.999999|9/99|99%|$9,999.99|9 km north|9-9|1999-99|0x99f|ZZ999|9x9
    |9.9.99|2019-09-19|March 19, 1999|19:19|9:19 PM|0999|9, 99, 9|[9, 9.99]|9 9 9|9.9e-9|9 h 19 min""".split("|")
    for shape in shapes * 20:
        gold = filled(draw, shape.strip())
        check_no_sure_match(draw, gold, with_one_change(draw, gold, string.digits))


def test_changing_one_letter_of_a_label_never_leaves_a_sure_match():
    draw = random.Random(1)
    for shape in "ZZ999|99Z|Z9Z 9Z9|ZZZ-99|9ZZ9|ZZ-9999-Z|Z9|9-Z|ZZ 99".split("|") * 60:
        gold = filled(draw, shape)
        check_no_sure_match(draw, gold, with_one_change(draw, gold, string.ascii_uppercase))


def test_changing_one_direction_never_leaves_a_sure_match():
    draw = random.Random(2)
    groups = "north south east west north-east|up down|left right|increase decrease|faster slower|earlier later|BC AD"
    groups += "|clockwise anticlockwise|above below|profit loss|heavier lighter|uphill downhill|a.m. p.m."
    for group in groups.split("|") * 30:
        word, other = draw.sample(group.split(), 2)
        amount = filled(draw, draw.choice(["9", "9 km", "9%", "$9", "9.9 degrees", "9 steps"]))
        check_no_sure_match(draw, f"{amount} {word}", f"{amount} {other}")
        question = f"Is it {word} or {other}, and by how much?"
        assert grade_reply(question, f"{amount} {word}", f"Answer: {amount} {other}") != SURE_MATCH


def test_any_noise_can_be_a_gold_or_an_answer():
    draw = random.Random(3)
    pieces = (
        """0|1|12|2021|.|,|, |:|/|-| |(|)|[|]|'|"|%|$|km|May|pm|noon|and|or|one|third|e|x|万|十|é|=|#|&|VI""".split("|")
    )
    for _ in range(1_000):
        gold, answer = ("".join(draw.choices(pieces, k=draw.randint(1, 6))).strip() or "0" for _ in range(2))
        read = read_gold(gold, Rules(draw.choice(["", "Which? Print it.", "Wie viel?"]), allows_rounding=True))
        if read.kind != "expression":
            assert read.describe()
            assert isinstance(read.compare(answer).right, bool)
