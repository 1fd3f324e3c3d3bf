"""Checks of a program that need no model. PIPS vetoes a pass with them, and every run reports their shares."""

import ast
import re
from dataclasses import dataclass

from ..answers.options import read_choice
from ..problem import Problem, Program
from .derivation import is_constant
from .syntax import imported_packages, names_read, parse

QUALITIES = ("well_formed", "trivial", "placeholder", "wrong_type", "broken")

_IMAGE_LIBRARIES = {"PIL", "cv2", "skimage", "imageio", "pytesseract", "easyocr", "torchvision"}
# A comment that stands for missing code, such as "# Your code here", "# TODO" or "# Replace with the actual value".
_PLACEHOLDER_COMMENT = re.compile(
    r"#\s*(?:"
    r"(?:write |add |insert |put )?(?:your )?(?:code|solution|logic|implementation) (?:goes )?here"
    r"|to-?do\b"
    r"|(?:this is (?:just )?)?(?:an? )?placeholder"
    r"|fill in (?:the |your )?code"
    r"|\.\.\.\s*$"
    r"|replace (?:this |it )?with (?:your|(?:the )?(?:actual|correct|real))"
    r")",
    re.IGNORECASE | re.MULTILINE,
)
# A line such as "(B) Paris".
_OPTION_LINE = re.compile(r"^[ \t]*\(([A-Z])\)[ \t]+\S", re.MULTILINE)
_COLLECTIONS = ("list", "tuple", "set", "dict", "ndarray")
_NON_ANSWERS = ("nan", "zoo", "None", "")  # zoo is sympy's complex infinity
_MAX_QUOTED_CHARACTERS = 60


@dataclass(frozen=True)
class Finding:
    """One fault of a program.

    Attributes:
        quality: What the fault makes of the program, as one of QUALITIES.
        advice: What to tell the model that must mend it.
    """

    quality: str
    advice: str


def audit(program: Program, problem: Problem) -> list[Finding]:
    """Returns the program's faults, the most telling first."""
    tree = parse(program.code)
    if not program.code or tree is None or program.failure == "syntax_error":
        return [Finding("broken", "There is no program that is valid Python.")]
    findings = []
    if _is_unfinished(program.code, tree):
        findings.append(Finding("placeholder", "The program has a placeholder. Write the missing part."))
    if is_constant(tree, program.function, problem.text):
        findings.append(Finding("trivial", "The answer is hard-coded. The program must compute it."))
    if imported_packages(tree) & _IMAGE_LIBRARIES:
        findings.append(Finding("broken", "The program has no image, and no library for one."))
    if program.execution.failure:
        findings.append(Finding("broken", "The program fails when it is run."))
    reads_a_file = any(file.name in program.code for file in problem.files)
    if _ignores_input(tree, program.function) and not reads_a_file:
        findings.append(Finding("trivial", "The function never uses its input."))
    if fault := result_fault(program, problem):
        findings.append(Finding("wrong_type", fault))
    return findings


def quality(program: Program, problem: Problem) -> str:
    """Returns the one of QUALITIES that goes with the program's most telling fault, or `well_formed`."""
    findings = audit(program, problem)
    return findings[0].quality if findings else "well_formed"


def result_fault(program: Program, problem: Problem) -> str:
    """Returns why the result of a program that ran cannot be the problem's answer, or an empty text if it can.

    The texts in this function, its patterns among them, are part of the fingerprint of PIPS.
    """
    if program.execution.failure:
        return ""
    value = program.execution.value
    value_type = program.execution.value_type
    if program.function and (value is None or value_type is None):
        return f"`{program.function}` must return the answer."
    if value is None:
        return "The program gives no result."

    # Such as <function solve at 0x...> or <class 'int'>.
    is_bare_object = re.match(r"<[\w. ]+ (?:at 0x|')", value)
    if value in _NON_ANSWERS or is_bare_object:
        return f"The result, {value[:_MAX_QUOTED_CHARACTERS]}, is not an answer."

    asks_for_number = re.match(r"an? (?:number|integer)", problem.answer_format)
    if asks_for_number:
        if value_type in _COLLECTIONS or not re.search(r"\d", value):
            return "The result must be one number."
    elif _asks_for_one_option(problem.text) and not read_choice(value, problem.text):
        return "The result must name one of the options."
    return ""


def _is_unfinished(code: str, tree: ast.Module) -> bool:
    """Returns whether the program has a placeholder comment, or a function that does nothing."""
    if _PLACEHOLDER_COMMENT.search(code):
        return True
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and all(_does_nothing(statement) for statement in node.body):
            return True
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Import() | ast.ImportFrom():
            return True
        case ast.Return(value=None | ast.Constant(value=None)):
            return True
    return isinstance(statement, ast.Raise) and "NotImplementedError" in names_read(statement)


def _ignores_input(tree: ast.Module, function: str | None) -> bool:
    """Returns whether the function that was asked for has parameters, and reads none of them."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == function and node.args.args:
            parameters = {parameter.arg for parameter in node.args.args}
            return parameters.isdisjoint(names_read(node))
    return False


def _asks_for_one_option(question: str) -> bool:
    """Returns whether the question ends on a lettered option. Earlier lettered lines may be anything."""
    last_line = question.strip().rpartition("\n")[2]
    return bool(_OPTION_LINE.match(last_line))
