"""Finding the program in a reply."""

import ast
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from .syntax import names_bound, names_read, parse

_OPENING = re.compile(r"(`{3,}|~{3,})[ \t]*([\w+#-]*)[ \t]*$")
_PYTHON = ("python", "python3", "py")
_STRINGS_AND_COMMENTS = re.compile(
    r"""#.*|("{3}|'{3})(?:\\[\s\S]|(?!\1)[^\\])*+(?:\1|(?P<unclosed>))|(["'])(?:\\.|(?!\3)[^\\\n])*+\3?"""
)
_MAX_QUOTED_FENCES = 20
_PYTHON_OPENING = re.compile(r"```(?:python3?|py)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    closed: bool


def fenced_blocks(reply: str) -> list[Block]:
    reply, blocks, position = reply.replace("\r\n", "\n"), [], 0
    for line in re.finditer(r"(?m)^.*", reply):
        if line.start() < position or not (opening := _OPENING.search(line[0][-60:])):
            continue
        fence, language, start = opening[1], opening[2].lower(), line.end() + 1
        closing = re.compile(rf"^[^\S\n]*{fence}.*|{fence}[^\S\n]*$", re.MULTILINE)
        end = _block_end(reply, start, closing, is_python=language in (*_PYTHON, ""))
        blocks.append(Block(language, _dedented(reply[start : end.start() if end else None]), closed=bool(end)))
        position = end.end() if end else len(reply) + 1
    return blocks


def _block_end(reply: str, start: int, closing: re.Pattern[str], is_python: bool = True) -> re.Match[str] | None:
    """The first fence that is not inside one of the program's strings."""
    fences = closing.finditer(reply, start)
    first = next(fences, None)
    if not (first and is_python and _ends_inside_a_string(reply[start : first.start()])):
        return first
    later = itertools.islice(fences, _MAX_QUOTED_FENCES)
    # If no longer reading is Python either, the program has simply left a string open.
    return next((fence for fence in later if parse(textwrap.dedent(reply[start : fence.start()]))), first)


def _ends_inside_a_string(code: str) -> bool:
    return any(found["unclosed"] is not None for found in _STRINGS_AND_COMMENTS.finditer(code))


def _dedented(code: str) -> str:
    """`dedent` also empties lines of spaces, which inside a string are data."""
    plain = textwrap.dedent(code)
    if plain != code and ('"""' in code or "'''" in code) and (tree := parse(code)):
        changed = parse(plain)
        plain = plain if changed and _texts(changed) == _texts(tree) else code
    return plain.strip("\n")


def _texts(tree: ast.Module) -> list[object]:
    """The constants, less docstrings."""
    unused = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in unused]


def find_code(
    reply: str, defining: str = "answer", *, truncated: bool = False, bare: bool = True, first: bool = False
) -> str | None:
    """The last program that defines the name, else the last that prints, else the last. Or simply the `first`.

    A program that was cut off is no program: it might run, and print a wrong intermediate value. With `bare`, a
    reply that is all code needs no fence.
    """
    blocks = [block for block in fenced_blocks(reply) if block.text.strip() and (block.closed or not truncated)]
    programs = [block.text for block in blocks if block.language in _PYTHON]
    programs = programs or [block.text for block in blocks if not block.language and _is_program(block.text)]
    if not programs:
        whole = _dedented(reply)
        return whole if bare and not truncated and _is_program(whole) else None
    if first:
        return programs[0]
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


def _pieces(reply: str) -> Iterator[str]:
    """The whole reply as prose and fenced programs in turn."""
    position = 0
    while opening := _PYTHON_OPENING.search(reply, position):
        closing = _block_end(reply, opening.end(), re.compile("```"))
        end = closing.end() if closing else len(reply)
        yield from (reply[position : opening.start()], reply[opening.start() : end])
        position = end
    yield reply[position:]


def without_code(reply: str) -> str:
    return "".join(itertools.islice(_pieces(reply), 0, None, 2))


def python_spans(reply: str) -> list[tuple[bool, str]]:
    """The reply as prose and programs in turn, each with whether it is a program."""
    spans = [
        (is_code, piece.partition("\n")[2].removesuffix("```") if is_code else piece)
        for is_code, piece in zip(itertools.cycle((False, True)), _pieces(reply))
    ]
    return [(is_code, text.strip("\n")) for is_code, text in spans if text.strip()]


def up_to_first_code(reply: str) -> str:
    """A model that is waiting for a program's output would have stopped here."""
    return "".join(itertools.islice(_pieces(reply), 2))


def fenced(code: str, language: str = "python") -> str:
    return f"```{language}\n{code}\n```"
