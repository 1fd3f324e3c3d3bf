"""The names that datasets usually give to the column of each role. Of several that a file has, the first counts."""

QUESTION = """question.stem question problem question_text question_stem problem_text problem_statement instruction
    prompt input query messages conversations conversation sentence goal content ctx""".split()
# Names in one tier are equally likely, so a file whose columns of those names disagree must say which it means.
ANSWER_TIERS = [
    ["answer"],
    """final_answer expected_answer short_answer correct_answer gold_answer reference_answer ground_truth gold target
    answer_key answer_letter correct_option ideal expected expected_output golden gt gt_answer ans""".split(),
    "answers.text answers golden_answers gold_answers correct_answers accepted_answers acceptable_answers".split(),
    ["answer_idx", "answer_index", "cop", "target_scores"],
    ["correct", "label"],
    ["solution", "output", "reference", "completion"],
]
ANSWER = [name for tier in ANSWER_TIERS for name in tier]
CONTEXT = """context passage passages article story narrative paragraph paragraphs document background body pre_text
    table post_text""".split()
FILES = ["files", "file", "file_name"]
OPTIONS = "options choices answer_choices answer_options endings candidates target_scores".split()
ALTERNATIVES = "aliases answer_aliases alternative_answers other_answers accepted_answers acceptable_answers".split()
SOLUTION = "solution rationale explanation reasoning worked_solution reference_solution cot".split()
PROGRAM = ["program", "code", "python_solution"]
UNIT = ["unit", "units", "scale"]
