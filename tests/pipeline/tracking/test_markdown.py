import html
import random

import pytest
from markdown_it import MarkdownIt

from tests.support.awkward_texts import AS_WRITTEN, random_text
from thinkrun.pipeline.tracking.markdown import verbatim


@pytest.mark.parametrize("text", ["answer = 3", "-1.5", "\\boxed{7}", "python_tool", "Is it $5, or 6%?"])
def test_a_plain_line_needs_no_fence(text):
    assert verbatim(text) == text


def test_markdown_gives_back_any_text():
    draw = random.Random(0)
    short = [random_text(draw)[: draw.randint(1, 6)] for _ in range(3000)]
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for text in [*AS_WRITTEN, *short, *(random_text(draw) for _ in range(1000))]:
        if "\0" in text or "\r" in text:
            continue
        escaped = html.escape(text, quote=False).replace('"', "&quot;")
        forms = (f"<p>{escaped}</p>\n", f'<pre><code class="language-text">{escaped}\n</code></pre>\n')
        assert parser.render(verbatim(text)) in forms
