"""Splitting a reply's prose into sentences, and finding what a sentence highlights."""

import re

from .markup import BOLD_SPAN, MATH_SPAN, span_content, unwrap

# How much of a reply's end is searched for an answer that is not marked.
ENDING_CHARACTERS = 2_000

SENTENCE_END = re.compile(
    # Not after an initial or an abbreviation: `J. Smith`, `Dr. Lee`.
    r"(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bRs)(?<!\bv)(?<!\bvs)(?<!\bMt)"
    # The stop and space of "It is 7. Done", but not of an ellipsis, nor of a closing date such as `3. März 2021`.
    r"(?<!\.)[.!](?:\*\*)?\s+(?=[A-Z(*])(?!(?<=\d\. )[A-Z]\w+ \d{4}\.?$)|。"
)
# Three or more letters, as in "apples", that are no LaTeX command (`\frac`) and no function (`sqrt(2)`).
_WORD = re.compile(r"(?<![\\\w])[A-Za-z]{3,}(?![\w(])")
# Words that make a highlighted value less than the whole answer: "**5** or 6", "**5** million".
_QUALIFYING_WORD = re.compile(r"\b(?:or|not|million|billion|thousand)\b")


def word_count(text: str) -> int:
    """Counts the words of three or more letters, which tells prose from a value or a formula."""
    return len(_WORD.findall(text))


def without_code(text: str) -> str:
    """Removes fenced code, closed or not. Numbers inside a program are not an answer in words."""
    return re.sub(r"```.*?(?:```|\Z)", "", text, flags=re.DOTALL).strip()


def split_sentences(text: str) -> list[str]:
    """Splits a text at the end of each line and each sentence. Some parts may be empty."""
    return [part for line in text.split("\n") for part in SENTENCE_END.split(line)]


def closing_sentences(text: str) -> list[str]:
    """Returns the sentences at the end of a text's prose. A formula of several lines stays in one sentence."""
    ending = without_code(text)[-ENDING_CHARACTERS:]
    ending = MATH_SPAN.sub(lambda span: span[0].replace("\n", " "), ending)
    return [sentence.strip() for sentence in split_sentences(ending) if re.search(r"\w", sentence)]


def highlighted(sentence: str) -> str | None:
    """Returns the one stretch that bold type or math delimiters set apart, such as 7 in "She has **7** pens".

    Two would be a list or a hedge. A label such as `**Total:**` does not count, nor does math beside other digits.
    """
    for pattern in (BOLD_SPAN, MATH_SPAN):
        contents = map(span_content, pattern.finditer(sentence))
        candidates = [content for content in contents if not content.endswith(":")]
        if len(candidates) != 1:
            continue
        outside = pattern.sub("", sentence)
        if _QUALIFYING_WORD.search(outside):
            continue
        if pattern is MATH_SPAN and re.search(r"\d", outside):
            continue
        return unwrap(candidates[0]) or None
    return None
