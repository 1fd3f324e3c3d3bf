import random
import sys
from fractions import Fraction

import pytest

from thinkrun.modules import Problem
from thinkrun.modules.answers import equivalent, find_answer
from thinkrun.modules.sandbox import Execution


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (r"First \boxed{1}. Then $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        (r"The roots are $\boxed{1}$ and $\boxed{2}$.", "1, 2"),
        (r"\boxed{\{1, 2\}}", r"\{1, 2\}"),
        (r"So $\boxed 5$.", "5"),
        (r"\boxed{5}. So the answer is correct.", "5"),
        (r"\boxed{\sqrt2}, so the answer is about 1.41.", r"\sqrt2"),
        ("\\boxed{5}\nWait, that is wrong. The answer is 6.", "6"),
        ("THE ANSWER IS 12. I hope this helps with 3 things.", "12"),
        ("**Final Answer:** $1,234.50", "$1,234.50"),
        ("**Answer: 7**", "7"),
        ("The answer is **42** apples.", "42"),
        ("### Final Answer\n\n$$x^2 + 1$$", "x^2 + 1"),
        ("The final answer is $3\\pi$. I hope it is correct.", "3\\pi"),
        ("The answer is 2*x**2 + y**3", "2*x**2 + y**3"),
        ("Answer:\n[\n[1, 2],\n[3]\n]\nDone.", "[\n[1, 2],\n[3]\n]"),
        ("so 2 + 2\n#### 4", "4"),
        ("<<<24>>>", "24"),
        ("Step 1: add 3.\nShe has **18** eggs in 2 boxes.", "18"),
        ("We add them up. He made a profit of $65,000.", "$65,000"),
        ("Paris", "Paris"),
        ("<think>\\boxed{1}</think>The answer is 2", "2"),
        ("the answer is 1 </think> I cannot tell at all.", None),
        ("<think>The answer is 1. \\boxed{1}", None),
        ("Run this:\n```python\nprint(5)\n```\nThat will show the result to you.", None),
        ("I do not know how to solve this.", None),
        ("", None),
    ],
)
def test_find_answer(reply, answer):
    assert find_answer(reply) == answer


def test_a_number_that_repeats_the_question_is_not_the_answer():
    assert find_answer("So it is 10 inches tall after 3 weeks.", question="How tall after 3 weeks?") == "10"


def test_a_truncated_reply_counts_only_a_finished_answer():
    for cut in ("so far we have 12", "The answer is 12", r"\boxed{12"):
        assert find_answer(cut, truncated=True) is None
    assert find_answer(r"\boxed{12}. Let me also", truncated=True) == "12"


SAME = [
    ("18", ["18.0", "$18", "\\$18.00", "18 dollars", r"18\text{ cm}^2", "x = 18", "17.999999999999996", "36/2"]),
    ("18", ["18 dollars for 9 eggs", "**18**", "She makes $18 every day", "18 m", r"18^\circ", "[18]", "18%"]),
    ("1234567", ["1,234,567", "1{,}234{,}567", r"1,\!234,\!567", "1 234 567", "1.234567e6", "1.234567 million"]),
    ("-5", ["−5", "-$5", "$-5"]),
    (r"\frac{1}{3}", ["1/3", r"\dfrac13", "0.3333333333333333", "0.333333", r"\frac{2}{6}"]),
    (r"1\frac{1}{2}", ["1.5", "3/2", "1 1/2"]),
    (r"25\%", ["25", "0.25", "25 percent"]),
    (r"2\sqrt{2}", ["2*sqrt(2)", r"\sqrt{8}", "2√2", "2.8284271247461903", "2sqrt(2)", r"2\sqrt2 \text{ cm}"]),
    (r"\frac{3\pi}{2}", ["3*pi/2", "3π/2", r"\frac32\pi"]),
    ("x^2+2x+1", ["(x + 1)**2", "(x+1)^2", "x**2 + 2*x + 1"]),
    ("y = 2x + 3", ["Eq(y, 2*x + 3)", "2*x + 3", "y=3+2x"]),
    ("6 - 5i", ["6 - 5*I", "(6-5j)", "-5i+6"]),
    (r"\left( 3, \frac{\pi}{2} \right)", ["(3, pi/2)", r"(3,\pi/2)", "(3.0, 1.5707963267948966)"]),
    ("1,-2", ["-2, 1", "[-2, 1]", "{1, -2}", "x = 1 or x = -2", "1 and -2"]),
    (r"(2,\infty)", ["Interval.open(2, oo)", "x > 2", "(2, ∞)"]),
    (r"x \in [-2,7]", ["[-2, 7]", "Interval(-2, 7)"]),
    (r"(0,9) \cup (9,36)", ["Union(Interval.open(0, 9), Interval.open(9, 36))"]),
    (r"\begin{pmatrix} 1 \\ 1/2 \end{pmatrix}", ["Matrix([[1], [1/2]])", "[1, 0.5]", "(1, 1/2)"]),
    (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", ["[[1, 2], [3, 4]]", "Matrix([[1, 2], [3, 4]])"]),
    ("52_8", ["52", "52_{8}"]),
    ("1024", ["2^{10}"]),
    ("(B)", ["B", "(b)", "B) 12/14/1950", "(B) a date", r"\text{(B)}", "Option B"]),
    (r"\text{Evelyn}", ["evelyn", "Evelyn."]),
    ("Yes", ["yes", "True", "Yes, she does"]),
    ("04/21/2021", ["04/21/2021."]),
    ("007", ["007"]),
]
DIFFERENT = [
    ("18", ["118", "180", "1.8", "-18", "18.5", "18.001", "18 or 19", "18, 19", "18x", "18t", r"18\sqrt{2}", "18 pi"]),
    ("18", ["18 million", "not 18", "18/5", "18!", "18^2", "x - 18", "18 hours 30 minutes", "x > 18", "sqrt(18)", ""]),
    ("12345678901234567890", ["12345678901234567891", "1.2345678901234567e19", "2345678901234567890"]),
    ("9867630", ["9867631", "9867630.4"]),
    ("0.0000001", ["0.0000002", "0", "1e-8"]),
    ("0", ["1e-12", "0.0000001"]),
    (r"\frac{1}{2^{99}}", [r"\frac{1}{2^{100}}", "0"]),
    (r"\frac{\pi}{10^{30}}", [r"\frac{e}{10^{30}}"]),
    (r"10^{30}+\sqrt2", [r"10^{30}+\sqrt3"]),
    (r"\frac{1}{3}", ["0.33", "0.3333"]),
    (r"2\sqrt{2}", ["2", "2.83"]),
    ("(1, 2)", ["(2, 1)", "(1, 2, 3)", "1"]),
    ("(0.0000001, 1)", ["(0.0000002, 1)"]),
    ("[1, 2]", ["(1, 2)", "[1, 2)"]),
    ("1,-2", ["1", "-2", "1, -2, 3"]),
    ("4t", ["4"]),
    ("52_8", ["52_9", "528"]),
    ("(B)", ["(A)", "(B) or (C)", "B, C", "Both", "not (B)"]),
    ("listen", ["silent", "listening", "to listen"]),
    ("No", ["yes", "not sure", "None"]),
    ("04/21/2021", ["08/42/2021"]),
    ("007", ["7"]),
]


@pytest.mark.parametrize(("gold", "answers"), SAME)
def test_same(gold, answers):
    assert [answer for answer in answers if not equivalent(gold, answer)] == []


@pytest.mark.parametrize(("gold", "answers"), DIFFERENT)
def test_different(gold, answers):
    assert [answer for answer in answers if equivalent(gold, answer)] == []


def test_an_option_may_be_named_by_its_text():
    question = "Which?\n(A) red\n(B) blue"
    assert [equivalent("(B)", answer, question) for answer in ("blue", "red")] == [True, False]


def test_repeating_the_question_does_not_answer_it():
    assert not equivalent("564", r"47 \times 12", "What is 47 * 12?")


@pytest.mark.slow
def test_a_power_tower_is_wrong_and_later_answers_are_still_compared():
    assert not equivalent("5", "9^{9^{9^{9}}}")
    assert equivalent(r"\sqrt{12}", r"2\sqrt3")


def test_an_interrupted_comparison_leaves_no_outcome_for_the_next():
    def press_ctrl_c(frame, event, function):
        if event == "c_call" and function.__name__ == "readline" and "answers" in frame.f_code.co_filename:
            raise KeyboardInterrupt

    sys.setprofile(press_ctrl_c)
    try:
        with pytest.raises(KeyboardInterrupt):
            equivalent(r"\sqrt{20}", r"2\sqrt5")
    finally:
        sys.setprofile(None)
    assert [equivalent(r"\sqrt{28}", answer) for answer in (r"3\sqrt7", r"2\sqrt7")] == [False, True]


@pytest.mark.parametrize(
    ("printed", "value"),
    [("The answer is x² + ½.", "x² + ½"), ("Respuesta: 5.", "5."), ("Total: −5 km", "−5 km"), ("3  1 4", "3  1 4")],
)
def test_a_printed_result_keeps_its_spelling_because_prompts_quote_it(printed, value):
    assert Problem("?").result_of(Execution(value=printed)).value == value


def test_an_answer_is_never_run_as_code(tmp_path):
    canary = tmp_path / "canary"
    for wrapper in ("{}", "sqrt({!r})", "Matrix([[{!r}]])", "\\text{{{}}}"):
        assert not equivalent(r"\sqrt2", wrapper.format(f"__import__('pathlib').Path('{canary}').touch()"))
    assert not canary.exists()


def test_any_number_in_any_phrasing_matches_itself_and_not_its_neighbour():
    draw = random.Random(0)
    phrasings = [
        "The answer is {}.",
        "so \\boxed{{{}}}",
        "**Answer:** {} apples",
        "In all she has **{}**.",
        "ANSWER: {}",
    ]
    for _ in range(500):
        value = draw.randrange(-(10 ** draw.randint(1, 30)), 10 ** draw.randint(1, 30))
        written = draw.choice(["{}", "{:,}", "${:,}", "{}.0", "{}.00"]).format(value)
        answer = find_answer(f"We take {draw.random()} first.\n" + draw.choice(phrasings).format(written))
        assert equivalent(str(value), answer), answer
        assert not equivalent(str(value + 1), answer), answer
        top, bottom = Fraction(value, draw.randint(2, 99)).as_integer_ratio()
        assert equivalent(rf"\frac{{{top}}}{{{bottom}}}", f"{top * 3}/{bottom * 3}")


def test_noise_gives_text_or_nothing():
    draw = random.Random(1)
    pieces = ["\\boxed{", "}", "{", "$", "**", "answer is", "\n", " ", "1", ",", ".", "<think>", "```", "\\[", "[", "x"]
    pieces += [
        "Answer:",
        '{"answer":',
        '"',
        "Q:",
        "(A)",
        "B",
        "½",
        "²",
        "−",
        "答案是",
        "。",
        "km",
        "/",
        "[[ ## answer ## ]]",
    ]
    for _ in range(1_500):
        reply = "".join(draw.choices(pieces, k=draw.randint(0, 30)))
        question = draw.choice(["", "Which? Give the unit.\n(A) 1 km\n(B) x\n(C) oak"])
        answer = find_answer(reply, question=question, truncated=draw.random() < 0.3)
        assert answer is None or answer.strip()
        assert not any(equivalent(gold, reply, question) for gold in ("C", "7 8 9", "oak"))


@pytest.mark.parametrize("gold", ["[emma, lily]", "emma, lily"])
def test_a_list_of_words_is_compared_as_words_and_in_order(gold):
    for answer in ("[Emma, Lily]", "['Emma', 'Lily']", "[\\text{Emma},\\ \\text{Lily}]", "Emma, Lily"):
        assert equivalent(gold, answer), answer
    assert not any(equivalent(gold, answer) for answer in ("[Lily, Emma]", "[Emma]", "[meam, lily]"))
