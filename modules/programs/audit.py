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
_UNFINISHED = re.compile(
    r"#\s*(?:(?:write |add |insert |put )?(?:your )?(?:code|solution|logic|implementation) (?:goes )?here|to-?do\b"
    r"|(?:this is (?:just )?)?(?:an? )?placeholder|fill in (?:the |your )?code|\.\.\.\s*$"
    r"|replace (?:this |it )?with (?:your|(?:the )?(?:actual|correct|real)))",
    re.IGNORECASE | re.MULTILINE,
)
_OPTION = re.compile(r"^[ \t]*\(([A-Z])\)[ \t]+\S", re.MULTILINE)
_COLLECTIONS = ("list", "tuple", "set", "dict", "ndarray")


@dataclass(frozen=True)
class Finding:
    """`quality` is what the fault makes of the program; `advice` is for the model that must mend it."""

    quality: str
    advice: str


def audit(program: Program, problem: Problem) -> list[Finding]:
    """The program's faults, the most telling first."""
    tree = parse(program.code)
    if not program.code or tree is None or program.failure == "syntax_error":
        return [Finding("broken", "There is no program that is valid Python.")]
    checks = [
        (_is_unfinished(program.code, tree), "placeholder", "The program has a placeholder. Write the missing part."),
        (
            is_constant(tree, program.function, problem.text),
            "trivial",
            "The answer is hard-coded. The program must compute it.",
        ),
        (imported_packages(tree) & _IMAGE_LIBRARIES, "broken", "The program has no image, and no library for one."),
        (program.execution.failure, "broken", "The program fails when it is run."),
        (_ignores_input(tree, program.function), "trivial", "The function never uses its input."),
        (fault := result_fault(program, problem), "wrong_type", fault),
    ]
    return [Finding(quality, advice) for found, quality, advice in checks if found]


def quality(program: Program, problem: Problem) -> str:
    """One of QUALITIES."""
    return next((finding.quality for finding in audit(program, problem)), "well_formed")


def _is_unfinished(code: str, tree: ast.Module) -> bool:
    bodies = [node.body for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    return bool(_UNFINISHED.search(code)) or any(all(map(_does_nothing, body)) for body in bodies)


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Import() | ast.ImportFrom():
            return True
        case ast.Return(value=None | ast.Constant(value=None)):
            return True
    return isinstance(statement, ast.Raise) and "NotImplementedError" in names_read(statement)


def _ignores_input(tree: ast.Module, function: str | None) -> bool:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == function and node.args.args:
            return not {argument.arg for argument in node.args.args} & names_read(node)
    return False


def result_fault(program: Program, problem: Problem) -> str:
    value, kind = program.execution.value, program.execution.value_type
    if program.execution.failure:
        return ""
    if value is None or (program.function and kind is None):
        return f"`{program.function}` must return the answer." if program.function else "The program gives no result."
    if value in ("nan", "zoo", "None", "") or re.match(r"<[\w. ]+ (?:at 0x|')", value):
        return f"The result, {value[:60]}, is not an answer."
    if re.match(r"an? (?:number|integer)", problem.answer_format):
        return "The result must be one number." if kind in _COLLECTIONS or not re.search(r"\d", value) else ""
    if _asks_for_one_option(problem.text):
        return "" if read_choice(value, problem.text) else "The result must name one of the options."
    return ""


def _asks_for_one_option(question: str) -> bool:
    """Lettered lines that end the question are its options; earlier ones may be anything."""
    return bool(_OPTION.match(question.strip().rpartition("\n")[2]))
