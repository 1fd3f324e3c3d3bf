"""Finding the program in a reply."""

import ast
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from .syntax import names_bound, names_read, parse

_PYTHON_LANGUAGES = ("python", "python3", "py")

# A line that ends on a fence and perhaps a language, such as "Here it is: ```python".
_OPENING_FENCE = re.compile(r"(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+#-]*)[ \t]*$")
_MAX_OPENING_CHARACTERS = 60  # only this much of a line's end is searched for a fence
_PYTHON_OPENING_FENCE = re.compile(r"```(?:python3?|py)\b", re.IGNORECASE)
_BACKTICKS = re.compile("```")
_MAX_QUOTED_FENCES = 20  # how many fences inside a program's strings are looked past

# Python's comments and strings. The group `unclosed` takes part if a triple-quoted string runs to the end of the text.
_COMMENT = r"#.*"
_TRIPLE_QUOTED = r"""("{3}|'{3})(?:\\[\s\S]|(?!\1)[^\\])*+(?:\1|(?P<unclosed>))"""
_SINGLE_QUOTED = r"""(["'])(?:\\.|(?!\3)[^\\\n])*+\3?"""
_COMMENTS_AND_STRINGS = re.compile(f"{_COMMENT}|{_TRIPLE_QUOTED}|{_SINGLE_QUOTED}")


@dataclass(frozen=True)
class Block:
    """A fenced block of a reply.

    Attributes:
        language: The word after the opening fence, in lower case; empty if there is none.
        text: What the block holds, dedented.
        closed: False if the reply ends before the closing fence.
    """

    language: str
    text: str
    closed: bool


def find_code(
    reply: str, defining: str = "answer", *, truncated: bool = False, bare: bool = True, first: bool = False
) -> str | None:
    """Returns the program in a reply, or None.

    Args:
        reply: The model's text.
        defining: Of several programs, the last that defines this name is taken; else the last that prints; else the
            last of all.
        truncated: The reply was cut off. An unclosed block is then no program: it might run, and print a wrong
            intermediate value.
        bare: A reply that is all code needs no fence.
        first: Of several programs, simply take the first.
    """
    programs = _fenced_programs(reply, truncated)
    if not programs:
        if truncated or not bare:
            return None
        code = _dedented(reply)
        return code if _is_program(code) else None
    if first:
        return programs[0]
    chosen = _index_of_main_program(programs, defining)
    return _with_earlier_definitions(programs[chosen], programs[:chosen])


def fenced_blocks(reply: str) -> list[Block]:
    """Returns every fenced block of a reply, in any language."""
    reply = reply.replace("\r\n", "\n")
    blocks = []
    position = 0  # where the last block ended
    for line in re.finditer(r"(?m)^.*", reply):
        if line.start() < position:
            continue
        opening = _OPENING_FENCE.search(line[0][-_MAX_OPENING_CHARACTERS:])
        if not opening:
            continue
        fence = opening["fence"]
        language = opening["language"].lower()
        start = line.end() + 1
        # The closing fence opens a line, or ends one.
        closing_pattern = re.compile(rf"^[^\S\n]*{fence}.*|{fence}[^\S\n]*$", re.MULTILINE)
        closing = _closing_fence(reply, start, closing_pattern, is_python=language in (*_PYTHON_LANGUAGES, ""))
        if not closing:
            blocks.append(Block(language, _dedented(reply[start:]), closed=False))
            break
        blocks.append(Block(language, _dedented(reply[start : closing.start()]), closed=True))
        position = closing.end()
    return blocks


def without_code(reply: str) -> str:
    """Returns the reply without its Python blocks."""
    return "".join(text for is_code, text in _prose_and_code(reply) if not is_code)


def python_spans(reply: str) -> list[tuple[bool, str]]:
    """Returns the reply as prose and programs without their fences, each after whether it is a program."""
    spans = []
    for is_code, text in _prose_and_code(reply):
        if is_code:
            text = text.partition("\n")[2].removesuffix("```")
        if text.strip():
            spans.append((is_code, text.strip("\n")))
    return spans


def up_to_first_code(reply: str) -> str:
    """Returns the reply up to the end of its first Python block, where a model that waits for the output would stop."""
    first_prose_and_code = itertools.islice(_prose_and_code(reply), 2)
    return "".join(text for _, text in first_prose_and_code)


def fenced(code: str, language: str = "python") -> str:
    """Returns the code as a fenced block."""
    return f"```{language}\n{code}\n```"


def _prose_and_code(reply: str) -> Iterator[tuple[bool, str]]:
    """Yields the whole reply as prose and fenced Python blocks in turn, each after whether it is a block."""
    position = 0
    while opening := _PYTHON_OPENING_FENCE.search(reply, position):
        closing = _closing_fence(reply, opening.end(), _BACKTICKS, is_python=True)
        end = closing.end() if closing else len(reply)
        yield False, reply[position : opening.start()]
        yield True, reply[opening.start() : end]
        position = end
    yield False, reply[position:]


def _closing_fence(reply: str, start: int, pattern: re.Pattern[str], *, is_python: bool) -> re.Match[str] | None:
    """Returns the first fence after `start` that is not inside one of the program's strings."""
    fences = pattern.finditer(reply, start)
    first = next(fences, None)
    if not first or not is_python or not _ends_inside_a_string(reply[start : first.start()]):
        return first
    for fence in itertools.islice(fences, _MAX_QUOTED_FENCES):
        if parse(textwrap.dedent(reply[start : fence.start()])):
            return fence
    # No longer reading is Python either, so the program has simply left a string open.
    return first


def _ends_inside_a_string(code: str) -> bool:
    return any(match["unclosed"] is not None for match in _COMMENTS_AND_STRINGS.finditer(code))


def _dedented(code: str) -> str:
    """Returns the code without its common indentation, and without empty lines at its ends."""
    dedented = textwrap.dedent(code)
    if dedented != code and _dedent_changes_a_string(code, dedented):
        return code.strip("\n")
    return dedented.strip("\n")


def _dedent_changes_a_string(code: str, dedented: str) -> bool:
    """Returns whether valid code has lost data: `dedent` also empties lines of spaces, even inside a string."""
    if '"""' not in code and "'''" not in code:
        return False
    tree = parse(code)
    if tree is None:
        return False
    dedented_tree = parse(dedented)
    return dedented_tree is None or _constants(dedented_tree) != _constants(tree)


def _constants(tree: ast.Module) -> list[object]:
    """Returns the values of a program's constants, less docstrings."""
    unused = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in unused]


def _fenced_programs(reply: str, truncated: bool) -> list[str]:
    """Returns the blocks that are marked as Python or, if there are none, the unmarked ones that are programs."""
    blocks = [block for block in fenced_blocks(reply) if block.text.strip()]
    if truncated:
        blocks = [block for block in blocks if block.closed]
    marked = [block.text for block in blocks if block.language in _PYTHON_LANGUAGES]
    if marked:
        return marked
    return [block.text for block in blocks if not block.language and _is_program(block.text)]


def _is_program(text: str) -> bool:
    """Returns whether the text is Python that does something. Prose such as `Answer: 42` is valid Python too."""
    tree = parse(text)
    return tree is not None and any(_does_something(statement) for statement in tree.body)


def _does_something(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return True
        case ast.Expr() | ast.AnnAssign(value=None):
            return False
    return True


def _index_of_main_program(programs: list[str], name: str) -> int:
    """Returns the index of the last program that defines the name, else of the last that prints, else of the last."""
    # Such as "def answer(", "answer = 1" or "answer: int = 1".
    definition = re.compile(rf"^[ \t]*(?:def {name}\b|{name}\b[^=\n(]*=(?!=))", re.MULTILINE)
    last_to_first = range(len(programs) - 1, -1, -1)
    for index in last_to_first:
        if definition.search(programs[index]):
            return index
    for index in last_to_first:
        if "print(" in programs[index]:
            return index
    return len(programs) - 1


def _with_earlier_definitions(program: str, earlier_blocks: list[str]) -> str:
    """Puts before a program each earlier block that defines a name it lacks.

    Some replies spread one program over several blocks, like a notebook.
    """
    for block in reversed(earlier_blocks):
        program_tree = parse(program)
        block_tree = parse(block)
        if program_tree is None or block_tree is None:
            continue
        undefined = names_read(program_tree) - names_bound(program_tree)
        if undefined & names_bound(block_tree):
            program = f"{block}\n\n{program}"
    return program
