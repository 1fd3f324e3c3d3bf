"""Whole replies, read and graded. All labels here and in fixtures/grading_cases.jsonl are model-labelled."""

import random

import pytest

from tests.support.endpoint import completion
from tests.support.grading import grade_reply
from tests.support.project import ROOT, read_jsonl
from tests.support.replay import replay

CASES = read_jsonl(ROOT / "tests/fixtures/grading_cases.jsonl")
OPTIONS = "\n(A) copper\n(B) nickel\n(C) argon\n(D) helium\n(E) carbon\n(F) tin\n(G) neon\n(H) zinc\n(I) boron"
ONE = "Which element is it?" + OPTIONS
SEVERAL = "Which elements are there? More than one option may be right." + OPTIONS
COUNT = "How many parcels are left?"
UNIT = "How much is it? Give the unit."
COUNTS = "How many red and how many blue balls are there? Give the two counts, red first."


def is_right(question, gold, reply, grader="auto"):
    return grade_reply(question, gold, reply, grader)[0]


def test_the_cases_are_graded_as_labelled():
    misgraded = [c for c in CASES if is_right(c["question"], c["gold"], c["reply"], c["grader"]) != c["correct"]]
    assert misgraded == []


@pytest.mark.slow
@pytest.mark.parametrize("grader", sorted({case["grader"] for case in CASES}))
def test_the_cases_are_graded_as_labelled_in_a_run(project, grader):
    cases = [case for case in CASES if case["grader"] == grader]
    rows = replay(project, [(c["question"], c["gold"], c["reply"]) for c in cases], f"dataset.grader={grader}")
    assert [case for case, row in zip(cases, rows, strict=True) if row["score"] != case["correct"]] == []


@pytest.mark.slow
def test_a_thinking_format_that_was_cut_off_scores_nothing(project):
    project.endpoint.reply = completion("analysisMaybe \\boxed{33}, but", "length")
    project.run(*project.questions([(COUNT, "33")]))
    assert [(row["score"], row["failure"]) for row in project.rows().values()] == [(0, "truncated")]


# X is the answer, and Y a value that the reply only mentions. Bars part the replies; ¶ is a line end, and ¦ a bar.
ANY_ANSWER = r"""
Answer： X|**Answer：** X|Final Answer：**X**|ANSWER: X,|Answer: X;|Answer: Answer: X|Final answer: Final Answer: X
The answer is "X".|The answer is 'X'.|The answer is [X].|The answer is: (X)|The answer is `X`.|The answer is *X*.
The answer is “X”.|The answer is clearly X.|The answer is probably X.|Answer: I believe it is X|Answer: X, not Y
It is not Y, the answer is X|The answer is X because Y does not fit.|The answer is X, since it fits.|Answer: $X
The answer is X. Note that Y is a trap.|Answer: X (see above)|Answer: X - it fits|Answer: X — it fits
Y geht nicht. Die Antwort ist X.|Die richtige Antwort lautet: X|La réponse est X.|Réponse : X|Respuesta: X
La respuesta correcta es X.|A resposta é X.|La risposta è X.|Ответ: X|Правильный ответ: X.|Cevap: X|Jawaban: X
答案：X|答案为X。|排除Y。所以答案是 X|最终答案：**X**|答えはXです。|정답은 X입니다.|정답: X|उत्तर: X
الإجابة: X|Đáp án: X
{"answer": "X"}|{"reasoning": "The answer is Y? No.", "answer": "X"}|{"answer": "X", "why": "not Y"}|{'answer': 'X'}
```json¶{¶  "final_answer": "X"¶}¶```|Here it is: {"answer": "X"}|{"answer": "X"}¶Hope that helps with Y.
First \boxed{Y}. Then more.¶Answer: X|First $\boxed{Y}$.¶¶So the answer is X.|\boxed{Y}¶**Answer:** X|\boxed{Y}¶答案：X
\boxed{X}¶The answer is unique.|\boxed{X}¶We check the answer: Y fails.|\boxed{X}¶Answer: see the working above
\boxed{X}¶The answer is divisible by Y.|\boxed{X}¶```python¶answer = Y¶print("Answer:", Y)¶```|\boxed{X}。答案是正确的。
Answer:¶1. Try Y.¶2. That fails.¶So it must be X.|The answer is X. Question: And the next? Answer: Y|Answer - X
Answer: I think X|The answer is X.¶¶Question: And the next?¶Answer: \boxed{Y}
Sure, here it is in 2 steps.¶¶Question: What is left?¶Solution: Not Y. The answer is X.|The answer is：X
Answer: Let's think step by step. Y fails. So it is X.|Answer:¶First, try Y.¶That fails, so it must be X.
Answer: We need to try Y first. Hence it is X.|**Answer:**¶Take Y as a first guess.¶Therefore it is X.
The answer is X.¶¶Q: And the next?¶A: The answer is Y.|\boxed{X}¶¶Problem: Another one.¶Solution: \boxed{Y}
Answer: X¶Question: What else?¶Answer: Y|The answer is X.¶¶### Question¶Next?¶### Answer¶Y
So it must be X.¶¶Question: What else?¶Answer: Y|The answer is X.<¦endoftext¦>The answer is Y.
Question: What is first?¶Answer: Y¶Question: And then?¶Answer: X|Answer: Y¶Question: is that all?¶No: \boxed{X}
[[ ## reasoning ## ]]¶Not Y.[[ ## answer ## ]]X[[ ## completed ## ]]|[[ ## answer ## ]]¶X¶[[ ## note ## ]]¶Not Y.
""".strip().replace("\n", "|")


@pytest.mark.parametrize(
    ("question", "answer", "other"), [(ONE, "C", "F"), (ONE, "A", "I"), (ONE, "I", "A"), (COUNT, "38", "45")]
)
def test_each_phrasing_gives_its_answer_and_no_other(question, answer, other):
    table = str.maketrans({"X": answer, "Y": other, "¶": "\n", "¦": "|"})
    replies = [phrasing.translate(table) for phrasing in ANY_ANSWER.split("|")]
    assert [reply for reply in replies if is_right(question, other, reply)] == []
    assert [reply for reply in replies if not is_right(question, answer, reply)] == []


# The question, the gold, right replies and wrong ones.
SIBLINGS = [
    (
        ONE,
        "C",
        "c|(c)|C)|Answer: c.|Answer: Ｃ|Answer: （C）|Answer: C argon|Answer: C. argon|Answer: option C|Answer: argon"
        "|It is inert. Choice C is the best.|It is inert, so I choose C.|It is inert. C is the correct answer."
        "|It is inert. Therefore, C.|So C is correct. It does not react at all.|The best choice is (c) here."
        "|It is inert. The right one is C.|The answer is C as it is inert.|Answer: \\(C\\)|Answer: C$|Answer: __C__"
        "|Answer: C rather than B|Answer: It must be C|The answer is (C), because (A) is a metal.|Answer: C!"
        "|这种气体不反应，故选C。|答案是C选项。|La respuesta es la C.|The answer is C for sure.|Answer: C is correct"
        "|It does not react, so the right one is C.|It cannot be A, so it is C.|A is wrong, so C is correct.",
        "Answer: Carbon|Answer: Cannot tell|Answer: C or D|Answer: C/D|Answer: C, D|Answer: not C|Answer: C is wrong"
        "|It reacts with water, so (C) is incorrect.|It reacts a lot. Option C is not correct.|Answer: C, or maybe D"
        "|Answer: either B or C|Answer: anything but C|答案是C或D。|Die Antwort ist nicht C."
        "|It is a metal, so we rule out (C)."
        "|Answer: C. Wait, no, D|Answer: C and D|It could be B, but it could also be C.|Answer: C oder D"
        "|It boils at 20 degrees C.|Answer: C. copper D. helium|I do not think that the right one is C.",
    ),
    (ONE, "A", "Answer: a|Answer: A because it shines", "Answer: A noble gas|Answer: a metal|Answer: All of them"),
    (ONE, "I", "Answer: I.", "Answer: I am not sure|Answer: I'm unsure|The answer is I don't know"),
    (
        SEVERAL,
        "A,C",
        "Answer: AC|Answer: CA|Answer: (A) and (C)|Answer: A & C|Answer: A; C|Answer: A C|Answer: ['A', 'C']|答案：A、C"
        "|Answer: (A) copper, (C) argon|Answer: copper and argon|\\boxed{A} and \\boxed{C}"
        "|\\boxed{\\{A, C\\}}|Answer: a, c"
        "|The answers are A and C.|Both shine, so A and C are correct.|Answer: **A** and **C**|Answer: A/C|Answer: A+C"
        "|\\boxed{\\text{A and C}}|The correct options are A and C.",
        "Answer: C|Answer: A, C, D|Answer: A or C|Answer: ACD|Answer: A, not C|Answer: A, B",
    ),
    (SEVERAL, "A", "Answer: A only", "Answer: A and C|Answer: AC|Answer:\n- A\n- C|Answer: A, C"),
    ("Give a letter for each flask." + OPTIONS, "A, A, B", "Answer: A, A, B", "Answer: A, B, A|Answer: A, B"),
    ("Sort them by mass." + OPTIONS, "D, C, A", "Answer: D, C, A|Answer: DCA", "Answer: A, C, D"),
    (
        COUNT,
        "14",
        "Answer: １４|الإجابة: ١٤|答案是14个。|The answer is 14 parcels!|It was 20, and now it is 14 in all."
        "|Answer: There are 14 parcels. This follows from 20 - 6.|Answer: 14\nThere were 20 and 6 = 3 + 3 left."
        "|Answer: There were 20 parcels. Six of them left. 14 remain."
        "|Answer: 14 parcels are left. The other 6 were sent.|解答：一共有20个，减去6个。所以还剩14个。"
        "|Answer: 20 - 3 = 17\n17 - 3 = 14",
        "It falls to −14 by dawn.|It falls to –14 by dawn.|It falls to minus 14 by dawn.|It falls to − 14 by dawn."
        "|It falls to －14 by dawn.|It falls to 14 degrees below zero.|The answer is 9 4 1|\\boxed{9\\ 4\\ 1}"
        "|\\boxed{x = 9 4 1}|The answer is 1 4|So the output row is 3 9 14."
        "|So the count must be 13 or 14 parcels.|答案是14万。"
        "|So the numbers left are 3, 9, 14.|In all she needs 14½ of them.|The count comes out at 2^14 parcels."
        "|Die Antwort ist nicht 14.|The answer is 14 k|The answer is 14 x|The answer is 14²"
        "|Die Antwort ist 14 Millionen."
        "|Answer: There were 14 parcels. Six of them left. So 8 remain.|The count comes out at 14² parcels.",
    ),
    (
        COUNT,
        "-14",
        "So it ends at −14.|It falls to −14°C by dawn.|Her balance is then −$14.|Answer: minus 14",
        "It is 14",
    ),
    (
        COUNT,
        "27/4",
        "Then she needs 6 3/4 cups.|Then she needs 6¾ cups.|Then she needs 6 ¾ cups.|Then she needs 6 and 3/4 cups."
        "|Then she needs 6 $\\frac{3}{4}$ cups.|Then she needs 6\\frac{3}{4} cups.|Answer: 6 3⁄4|Answer: 6³⁄₄",
        "Then she needs 3/4 cups.|Answer: −6¾|Answer: 63/4",
    ),
    (COUNT, "3/4", "Then she needs ¾ of a cup.", "Then she needs 6 3/4 cups.|Then she needs 6 $\\frac{3}{4}$ cups."),
    (
        UNIT,
        "5 hours",
        "Answer: 5 h|Answer: 5 hrs|Answer: 5|\\boxed{5\\text{ hours}}|So it will take 5 hours.|Answer: 5 full hours",
        "Answer: 5 minutes|Answer: 5min|So it will take 5 minutes.|It takes $\\boxed{5}$ minutes.|Answer: **5** days"
        "|So it will take 5 minutes to finish.|Answer: 5 fortnights|Answer: 5%|\\boxed{5}\\text{ s}|Answer: $5",
    ),
    ("How long is it?", "5 hours", "So it will take 5 hours.", "So it will take 5 minutes.|It takes 5 minutes to dry."),
    ("How many hours does it take?", "5", "Answer: 5 hours|Answer: 5 long hours", "Answer: 5 minutes"),
    (
        UNIT,
        "60 km/h",
        "Answer: 60 kilometres per hour|\\boxed{60\\,\\mathrm{km\\,h^{-1}}}",
        "Answer: 60 mph|Answer: 60 km",
    ),
    (UNIT, "9 cm^2", "Answer: 9 cm²|Answer: 9 square centimeters", "Answer: 9 cm|Answer: 9 cm³|Answer: 9 m^2"),
    (
        UNIT,
        "20 °C",
        "Answer: 20 degrees Celsius|Answer: 20 degrees|\\boxed{20^\\circ\\text{C}}",
        "Answer: 20°F|Answer: 20 K",
    ),
    (UNIT, "$7", "Answer: 7 dollars|Answer: $7 per day", "Answer: 7 cents|Answer: €7"),
    (UNIT, "3 mW", "Answer: 3 milliwatts", "Answer: 3 MW|Answer: 3 W"),
    (UNIT, "2 L", "Answer: 2 litres|Answer: 2 l", "Answer: 2 mL|Answer: 2 ml"),
    (UNIT, "8 in", "Answer: 8 inches", "Answer: 8 ft"),
    (UNIT, "6\\pi \\text{ cm}", "\\boxed{6\\pi\\text{ cm}}|\\boxed{6\\pi}", "\\boxed{6\\pi\\text{ m}}"),
    (
        "Solve the problem.",
        "47",
        "\\boxed{47\\,\\text{k}\\Omega}|\\boxed{47\\,\\mu\\text{F}}|Answer: 47 Ω|Answer: 47 J/(kg·K)|Answer: 47 m/s²"
        "|\\boxed{47\\ \\mathrm{kg\\cdot m^2}}|Answer: 47 C|Answer: 47 µm|\\boxed{47~\\mathrm{J\\,mol^{-1}\\,K^{-1}}}"
        "|Answer: 47 T|\\boxed{47\\,\\text{\\AA}}|Answer: 47 kΩ|\\boxed{47\\,\\frac{\\text{m}}{\\text{s}}}",
        "\\boxed{47\\mu}|\\boxed{47 i}|\\boxed{47 n}|\\boxed{47\\alpha}|Answer: 47 Thousand|Answer: 47 B"
        "|Answer: 47 N + 1",
    ),
    (
        "Give the output row.",
        "9 4 1",
        "\\boxed{9\\ 4\\ 1}|Answer: 9, 4, 1|Answer: [9, 4, 1]|So the output row is 9 4 1.|\\boxed{9 \\quad 4 \\quad 1}",
        "Answer: 14|Answer: 941|Answer: 94 1|Answer: 1 4 9|Answer: 36|Answer: 9 4 1 0",
    ),
    ("Give the output row.", "100 200", "Answer: 100, 200", "Answer: 200 100|Answer: 300"),
    (
        "Give the output grid.",
        "1 2\n3 4",
        "Answer:\n1 2\n3 4|Answer: [[1, 2], [3, 4]]|\\boxed{\\begin{matrix}1&2\\\\3&4\\end{matrix}}"
        "|It gives this:\n1 2\n3 4"
        "|It gives this:\n```\n1 2\n3 4\n```",
        "Answer:\n1 3\n2 4|Answer:\n3 4\n1 2|Answer: 1 2|Answer: 10|Answer:\n1 2\n3 4\n5 6",
    ),
    (
        "Put these in increasing order: 9, 1/2, 3.",
        "1/2, 3, 9",
        "Answer: 0.5, 3, 9|Answer: [1/2, 3, 9]|\\boxed{\\frac12 < 3 < 9}|Answer: 1/2, 3 and 9"
        "|So the list is 1/2, 3, 9.",
        "Answer: 9, 3, 1/2|Answer: 3, 1/2, 9|Answer: {9, 3, 1/2}|Answer: 1/2, 3",
    ),
    ("List the first three terms.", "8, 4, 2", "Answer: 8, 4, 2", "Answer: 2, 4, 8"),
    ("Find all roots, smallest first.", "2, 5", "Answer: 2 and 5|\\boxed{x = 2, x = 5}", "Answer: 5, 2"),
    ("Three terms are in increasing order. Find all values of m.", "1, 7", "Answer: 7, 1", "Answer: 7"),
    ("Find all roots.", "2, 5", "Answer: 5, 2|So the roots are 5 and 2.", "Answer: 5|Answer: 2, 5, 7"),
    (
        COUNTS,
        "[2, 9]",
        "Answer: 2 and 9|Answer: (2, 9)|Answer: 2 red and 9 blue",
        "Answer: 9, 2|Answer: 2 blue and 9 red",
    ),
    (COUNTS, "[4, 4]", "Answer: 4, 4", "Answer: 4"),
    ("Solve the inequality.", "[2, 9]", "\\boxed{2 \\le x \\le 9}", "Answer: 2, 9|Answer: (2, 9)"),
    (
        "Solve the inequality.",
        "(-\\infty,-2]\\cup(7,\\infty)",
        "Answer: x > 7 or x ≤ −2|\\boxed{x \\leq -2 \\quad \\text{or} \\quad x > 7}|Answer: $x \\le -2$ or $x > 7$"
        "|\\boxed{x \\le -2 \\lor 7 < x}",
        "Answer: x < -2 or x > 7|Answer: x <= -2 and x > 7|Answer: x <= -2 or y > 7|Answer: x > 7",
    ),
    (
        "Solve it.",
        "x < 1 \\text{ or } 2 < x \\le 3",
        "\\boxed{(-\\infty,1)\\cup(2,3]}",
        "\\boxed{(-\\infty,1)\\cup(2,3)}",
    ),
    ("Solve it.", "3\\sqrt[3]{2}", "\\boxed{3\\sqrt[3] 2}|Answer: 3∛2|\\boxed{\\sqrt[3]{54}}", "\\boxed{3\\sqrt2}"),
    ("Solve it.", "x^{-2}", "Answer: x⁻²", "Answer: x²"),
    ("Convert it.", "314_5", "Answer: 314₅", "Answer: 314₇"),
    ("Name the tree.", "oak", "Answer: Oak\nIt can live for 900 years.|答案：oak", "Answer: not oak"),
    ("Name it.", "The Treaty of Paris", "Answer: The Treaty of Paris. It was signed in 1783.", "Answer: Paris"),
]


@pytest.mark.parametrize(("question", "gold", "right", "wrong"), SIBLINGS, ids=[row[1] for row in SIBLINGS])
def test_right_answers_and_their_wrong_twins(question, gold, right, wrong):
    misgraded = [reply for reply in wrong.split("|") if is_right(question, gold, reply)]
    assert (misgraded, [reply for reply in right.split("|") if not is_right(question, gold, reply)]) == ([], [])


def test_a_sorted_list_is_right_in_one_order_only():
    draw = random.Random(0)
    for _ in range(100):
        numbers = sorted(draw.sample(range(-50, 100), draw.randint(2, 6)))
        shuffled = draw.sample(numbers, len(numbers))
        gold, answer = (draw.choice([", ", " "]).join(map(str, row)) for row in (numbers, shuffled))
        assert is_right("Sort the numbers.", gold, f"\\boxed{{{answer}}}") == (numbers == shuffled), (gold, answer)


@pytest.mark.parametrize(
    ("question", "gold", "right", "wrong"),
    [
        ("Give the output row.", "1 200 300", "The answer is 1, 200, 300", "The answer is 1200300"),
        ("How many cups?", "2.5", "So she needs 2 and a half cups.", "So she needs 2 and a quarter cups."),
        ("How many cups?", "2", "So she needs 2 cups in all.", "So she needs 2 and a half cups."),
        ("In which order do they finish?", "3, 1, 2", "\\boxed{3, 1, 2}", "\\boxed{1, 2, 3}"),
        (COUNT, "1", '{"answer": 1, "confidence": 0}', '{"answer": null, "confidence": 1}'),
        (COUNT, "33", "Answer: There were 50 and 17 left, so 33 remain.", "Answer: There were 33, so 16 remain."),
        (UNIT, "5 berries", "The answer is 5 berry.", "The answer is 5 pears."),
        (COUNT, "4", "<reasoning>So \\boxed{4}.</reasoning>", "<reasoning>\\boxed{4}? No.</reasoning>There are 5."),
        (ONE, "B", "Option B is correct, as the rest do not fit.", "Option B is magnetic, which does not fit."),
    ],
)
def test_a_part_of_an_answer_or_a_rejected_one_is_not_right(question, gold, right, wrong):
    assert (is_right(question, gold, right), is_right(question, gold, wrong)) == (True, False)
