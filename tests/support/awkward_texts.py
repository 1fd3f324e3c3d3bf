"""Texts that a display is apt to change: made up, and recorded."""

from tests.support.project import RECORDED, read_jsonl

HOSTILE = (
    "</script></pre><script>document.title='run'</script><img src=x onerror=alert(1)> ![a](http://127.0.0.1:9/a) 你好"
)
GRID = "#..#....#\n.##.$.$.#\n#   @   #"

# None of these has a formula or a table.
AS_WRITTEN = [
    HOSTILE,
    "Readings:\n- 5\n+ 3\n* 2\n1) one\n1) two",
    "# of apples: 4\n> 3\n---\n===",
    f"Find the way.\n{GRID}\nGo.",
    "What does it print?\n\nfor n in range(3):\n    if n:\n\tprint(n,  '$a and $b')",
    "2*3*4 + n**2 + m**3, **bold**, a_b_c __init__ ~~gone~~ `x` \\* \\\\ &amp; &#65;",
    "It costs $5 and then $10, or $1,000.50 (in $) and 5$ + 6$ or US$ 7.",
    "echo $HOME/$USER ${a}${b} $(date)$(pwd) =$A$1:$B$2",
    " X | O | X\n---|---|---\n O | X | O\n---|---|---\n X |   | O",
    "| a | b |\n| - | - |\n| c | d |",
    "|a|\n|---|\n|b|lost|",
    "```text\n  kept  \n```\n````\n```\n````",
    "\\boxed{two words} \\boxed{{1, 2}} $\\nonsense{<b>}$",
    "sed 's/\\(ab\\)*/\\1/' and \\[0-9\\]+ in a\\[1\\], rated $$ or $$$.",
    '{"a": 1.50,  "b": 12345678901234567890}',
    "1.50",
    "one  two\n\n\n\nthree \nfour",
]
# LaTeX can read these, but would hide a part of each.
HIDDEN_BY_LATEX = r"\[ net income = 5 \] $1 000$ $~5$ $a\phantom{+7}$ $\color{white} x$ \(5 apples\)"
HIDDEN_BY_LATEX += " $S={1,2}$ $T={{1},{2}}$ $6. It is 5$"

_FRAGMENTS = [
    *"a 7 é * ** ` ``` # - + 3. | |---| <b> & \\ [x](y) ~~~ $ $$ \\( \\) \\[ \\] \\frac \\text{ { } % ^ _ x=1".split(),
    *[" ", " ", "    ", "\t", "\n", "\n", "\n\n", "\r\n", "\r", "\x00", "\x1b", "\u202e", "\ue000", "😀"],
    *["|a|b|\n|---|---|\n", "|1|$2$|\n", "[asy]"],
]


def random_text(draw):
    return "".join(draw.choices(_FRAGMENTS, k=draw.randint(1, 30)))


def recorded_replies():
    """Returns replies of a dozen models: in prose, in Markdown, in LaTeX and in Python."""
    replies = [row["output"] for path in sorted(RECORDED.glob("finance_reasoning/*.jsonl")) for row in read_jsonl(path)]
    replies += [row["code"][0] for row in read_jsonl(RECORDED / "qwen25_math/math_cot_100.jsonl")]
    replies += [row["code"][0] for row in read_jsonl(RECORDED / "cumulative_reasoning/math500_tora_gpt-4-1106.jsonl")]
    replies += [row["code"][0] for row in read_jsonl(RECORDED / "tora/tora-code-34b_gsm8k.jsonl")]
    return [reply for reply in replies if reply]
