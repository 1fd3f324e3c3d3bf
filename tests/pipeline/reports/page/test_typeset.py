import random

import pytest

from tests.support.awkward_texts import AS_WRITTEN, GRID, random_text
from thinkrun.pipeline.reports.page.typeset import pieces_of


def of_kind(kind, text):
    return [piece for piece in pieces_of(text) if not isinstance(piece, str) and piece.kind == kind]


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"So \(a_1\), \[b^2\], $$c=1$$, $d$ and \boxed{\frac{1}{2}} or \boxed{-7}.", 6),
        ("\\begin{align*}a &= b\\\\c &= d\\end{align*} costs $\\$5$", 2),
        ("It costs $5 and then $10, or $1,000.50 (in $) and $ 3 | $ 4.", 0),
        ("Between $5 million and US$ 7, with $x$ left.", 1),
        ("`$a$` and\n```python\nprint('$a$')\n```", 0),
        ("The points $(0,3)$ and $ (1+2)(4) $ have $|ab|$, the $n$th.", 4),
        ("\\[\n\\begin{pmatrix}\n1 & 2 \\\\\n3 & 4\n\\end{pmatrix}\n\\]\n$1+2$\n$-3$", 3),
    ],
)
def test_formulas_are_typeset_and_prices_are_not(text, formulas):
    assert len(of_kind("formula", text)) == formulas


@pytest.mark.parametrize("text", AS_WRITTEN)
def test_what_only_looks_like_a_formula_or_a_table_is_neither(text):
    assert of_kind("formula", text) + of_kind("table", text) == []


@pytest.mark.parametrize(
    "table", ["| a | b |\n|---|:-:|\n| - 1 | |", "a | b\r\n--- | ---\r\n- 1 | |\r", "|a|b|\n|--:|---|\n|- 1||"]
)
def test_a_table_keeps_its_cells(table):
    [found] = of_kind("table", f"Sales:\n{table}\nHow many?")
    assert found.form == [[["a"], ["b"]], [["- 1"], []]]


@pytest.mark.parametrize("drawing", [GRID, "WWWi\niiiW", "name    age\nalice    30", "+---+\n| A |\n+---+"])
def test_lines_that_must_stay_aligned_are_a_drawing(drawing):
    assert [piece.source for piece in of_kind("drawing", f"Look at this.\n{drawing}\nWhat now?")] == [drawing]


def test_the_pieces_of_any_text_add_up_to_it():
    draw = random.Random(0)
    kinds = set()
    for _ in range(5000):
        text = random_text(draw) + draw.choice(["", "$\ud83d$"])
        pieces = pieces_of(text)
        assert "".join(piece if isinstance(piece, str) else piece.source for piece in pieces) == text
        kinds |= {piece.kind for piece in pieces if not isinstance(piece, str)}
    assert kinds == {"formula", "table", "code", "drawing"}
