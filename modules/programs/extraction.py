"""Finding the program in a reply."""

import ast
import re
import textwrap
from dataclasses import dataclass

from .syntax import names_bound, names_read, parse

_OPENING = re.compile(r"(`{3,}|~{3,})[ \t]*([\w+#-]*)[ \t]*$")
_PYTHON = ("python", "python3", "py")
_PYTHON_BLOCK = re.compile(r"```(?:python3?|py)\b.*?(?:```|\Z)", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    closed: bool


def fenced_blocks(reply: str) -> list[Block]:
    blocks, fence, language = [], "", ""
    lines: list[str] = []
    for line in reply.replace("\r\n", "\n").split("\n"):
        if not fence:
            if opening := _OPENING.search(line[-60:]):
                fence, language, lines = opening[1], opening[2].lower(), []
        elif line.rstrip().endswith(fence) or line.lstrip().startswith(fence):
            lines.append("" if line.lstrip().startswith(fence) else line.rstrip().removesuffix(fence))
            blocks.append(Block(language, textwrap.dedent("\n".join(lines)).strip("\n"), closed=True))
            fence = ""
        else:
            lines.append(line)
    if fence:
        blocks.append(Block(language, textwrap.dedent("\n".join(lines)).strip("\n"), closed=False))
    return blocks


def find_code(reply: str, defining: str = "answer", *, truncated: bool = False, bare: bool = True) -> str | None:
    """The last program that defines the name, else the last that prints, else the last.

    A program that was cut off is no program: it might run, and print a wrong intermediate value. With `bare`, a
    reply that is all code needs no fence.
    """
    blocks = [block for block in fenced_blocks(reply) if block.text.strip() and (block.closed or not truncated)]
    programs = [block.text for block in blocks if block.language in _PYTHON]
    programs = programs or [block.text for block in blocks if not block.language and _is_program(block.text)]
    if not programs:
        whole = textwrap.dedent(reply).strip("\n")
        return whole if bare and not truncated and _is_program(whole) else None
    definition = re.compile(rf"^[ \t]*(?:def {defining}\b|{defining}\b[^=\n(]*=(?!=))", re.MULTILINE)
    ranks = [2 if definition.search(program) else "print(" in program for program in programs]
    chosen = max(range(len(programs)), key=lambda i: (ranks[i], i))
    return _with_what_it_needs(programs[chosen], programs[:chosen])


def _is_program(text: str) -> bool:
    """Prose such as `Yes` or `Answer: 42` is valid Python too, so ask for a statement that does something."""
    tree = parse(text)
    return tree is not None and any(_acts(statement) for statement in tree.body)


def _acts(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return True
        case ast.Expr() | ast.AnnAssign(value=None):
            return False
    return True


def _with_what_it_needs(program: str, earlier: list[str]) -> str:
    """Some replies spread one program over several blocks, like a notebook."""
    for block in reversed(earlier):
        tree, before = parse(program), parse(block)
        if tree and before and (names_read(tree) - names_bound(tree)) & names_bound(before):
            program = f"{block}\n\n{program}"
    return program


def without_code(reply: str) -> str:
    return _PYTHON_BLOCK.sub("", reply)


def python_spans(reply: str) -> list[tuple[bool, str]]:
    """The reply as prose and programs in turn, each with whether it is a program."""
    programs = [block.partition("\n")[2].removesuffix("```") for block in _PYTHON_BLOCK.findall(reply)]
    spans = [
        span
        for prose, code in zip(_PYTHON_BLOCK.split(reply), [*programs, ""], strict=True)
        for span in ((False, prose), (True, code))
    ]
    return [(is_code, text.strip("\n")) for is_code, text in spans if text.strip()]


def up_to_first_code(reply: str) -> str:
    """A model that is waiting for a program's output would have stopped here."""
    block = _PYTHON_BLOCK.search(reply)
    return reply[: block.end()] if block else reply


def fenced(code: str, language: str = "python") -> str:
    return f"```{language}\n{code}\n```"
