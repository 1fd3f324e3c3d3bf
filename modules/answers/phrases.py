"""Phrases that introduce an answer, such as "the answer is", and reading the answer that follows one."""

import re
from collections.abc import Iterator

from .markup import MATH_SPAN, span_content, unwrap
from .sentences import SENTENCE_END, highlighted

_MAX_PHRASES = 20
_MAX_LIST_LINES = 500

ENGLISH_PHRASE = re.compile(
    # "answer is", "final answer:", "answer to the question would be". With `final` or `correct` it is `firm`,
    # and can overrule an earlier box.
    r"\b(?P<firm>(?:final|correct) )?answer(?: to (?:the|this|your) (?:question|problem))?[*_]*[ \t]*"
    r"(?:(?:is|would be|will be|should be|must be)\b[*_]*[ \t]*:?|[:=])"
    # A heading on a line of its own: "## Final Answer".
    r"|^[#* \t]*(?P<heading>(?:final )?answer)[*_ \t]*$"
    # The last line of a GSM8K solution: "#### 42".
    r"|^####(?=[ \t]*[-$\d.,]+[ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER_IN_OTHER_LANGUAGES = (
    r"(?:end)?antwort|antwoord|réponse|respuesta|resposta|risposta|svar(?:et)?|odpowiedź|odpověď|răspuns(?:ul)?|cevap"
    r"|yanıt|jawa[bp]an(?:nya)?|jibu|đáp án|ответ|відповідь|απάντηση|الإجابة|الجواب|התשובה|תשובה|پاسخ|उत्तर|উত্তর"
)
ANY_PHRASE = re.compile(
    # Also with a wide colon, and "Answer - " and "【答案】".
    rf"{ENGLISH_PHRASE.pattern}|\banswer[*_ ]*[：﹕]|^(?:answer|ответ) [-–—] |[【\[](?:答案|答え|正解|정답)[】\]]"
    # The word for answer, perhaps with that for final or correct, and a verb or a colon: "respuesta final es".
    rf"|(?<!\w)(?:{_ANSWER_IN_OTHER_LANGUAGES})"
    r"(?: (?:final|corre|giust|juste|defini|đúng|akhir|النهائية|الصحيحة)\w*)?[*_]*"
    r"(?: (?:ist|lautet|is|est|es|é|è|är|er|to|este|adalah|ni|là|это|είναι|هي|هو|היא|है)(?!\w) ?[:：]?| ?[:：])"
    # The same in scripts that set no space there: "答案是", "答えは", "정답은".
    r"|(?:答案|答え|回答|解答|正解|정답|답변|คำตอบ|答(?=[:：])|답)[*_]* ?"
    r"(?:(?:应该?|就)?[是为為选は은는]|คือ|(?=[:：]))[:：、]?",
    ENGLISH_PHRASE.flags,
)
# What follows `the answer is` in talk about an answer: "indeed correct", "not among them", "of the form a/b".
_REMARK = re.compile(
    r"(?:indeed |also )?(?:(?:in)?correct|right|wrong|consistent|reasonable|verified|confirmed|valid)"
    r"(?: (?:and|as|because|since|with|by)\b.*)?$|not (?:in|among|one of|an?)\b"
    r"|(?:in the form|of the form|expected|supposed|required)\b|(?:正确|对)的|(?:korrekt|richtig|correct[ae])$",
    re.IGNORECASE,
)
# Signs that a reply corrects itself: "Wait, that is wrong".
SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|mistake|wrong|incorrect|correction)\b", re.IGNORECASE)
# A sentence that draws a conclusion, or has an equation: "So she has 7", "That leaves 7", "3 + 4 = 7".
CONCLUDES = re.compile(r"^(?:so|therefore|thus|hence|that (?:leaves|makes|gives)|in (?:all|total))\b|=", re.IGNORECASE)
# Signs that it only checks its answer: "Let me verify".
CHECKS = re.compile(r"\b(?:check|verif)", re.IGNORECASE)
# Several sentences in one pair of quotation marks: "'Stop. Look left'".
_QUOTED_SENTENCES = re.compile(r"""(['"])[^'"]*[.!] [^'"]*\1(?=\.?\s*$)""")
# Two or more bullets of up to five words each: "- red\n- dark blue".
_SHORT_BULLETS = re.compile(r"(?:[-*•] (?:[^\s:=]+ ){0,4}[^\s:=]+ *(?:\n|\Z)){2,}(?![-*•] )")
# Two or more lines of numbers: "1 2\n3 4".
_GRID = re.compile(r"(?:(?:-?\d+ +)+-?\d+ *(?:\n|\.?$)){2,}", re.MULTILINE)


def find_statements(
    text: str, start: int, phrases: re.Pattern[str], truncated: bool
) -> Iterator[tuple[re.Match[str], str]]:
    """Yields each phrase after `start` that states an answer, with that answer, from the last one backwards."""
    last_phrases = list(phrases.finditer(text, start))[-_MAX_PHRASES:]
    for phrase in reversed(last_phrases):
        if stated := _opening_answer(text[phrase.end() :], truncated):
            yield phrase, stated


def is_label(phrase: re.Match[str]) -> bool:
    """Returns whether the phrase is a label or a heading, as `Answer:` is and "the answer is" is not."""
    # "#" ends GSM8K's label, "####".
    return bool(phrase["heading"] or phrase[0].endswith((":", "：", "#")))


def is_supposition(phrase: re.Match[str]) -> bool:
    """Returns whether the phrase is about another case, as in "If you meant the median, the answer would be 16"."""
    if "would" not in phrase[0]:
        return False
    before = phrase.string[max(0, phrase.start() - 200) : phrase.start()]
    sentence = re.split(r"[.!?]\s|\n", before)[-1]
    return bool(re.search(r"\b(?:if|had|otherwise)\b", sentence, re.IGNORECASE))


def is_remark(stated: str) -> bool:
    """Returns whether what follows a phrase talks about an answer without giving one: "The answer is correct"."""
    return bool(_REMARK.match(stated))


def remark_is_the_answer(word: str, phrase: re.Match[str], question: str) -> bool:
    """Returns whether a word such as "valid" is the answer itself: it has a label, or the question asks about it."""
    if not word.isalpha():
        return False
    stem = word.lower().removeprefix("in")
    # "Is it valid?", "valid or invalid"
    is_asked_about = re.search(rf"\b(?:in)?{stem}(?:\?|,? or\b)|\bor (?:in)?{stem}\b", question, re.IGNORECASE)
    return is_label(phrase) or bool(is_asked_about)


def _opening_answer(text: str, truncated: bool) -> str | None:
    """Returns the answer at the start of the text that follows a phrase: a fence, a formula or the first sentence."""
    # The asterisks of "**Answer:** 7" close the label's bold type.
    text = re.sub(r"^[*_]+(?=\s)", "", text).lstrip(" \t\n:：")
    if fenced := re.match(r"```\w*\n(.*?)```", text, re.DOTALL):
        return fenced[1].strip() or None
    formula = MATH_SPAN.match(text) if text.startswith(("$$", "\\[")) else None
    if formula:
        return span_content(formula) or None
    line = _first_line(text)
    if quoted := _QUOTED_SENTENCES.match(line):
        return quoted[0]
    sentence = SENTENCE_END.split(line, maxsplit=1)[0].strip()
    is_cut_off = truncated and sentence == text.strip()
    if is_cut_off:
        return None
    unwrapped = unwrap(sentence)
    if is_remark(unwrapped):
        return unwrapped
    return highlighted(sentence) or unwrapped or None


def _first_line(text: str) -> str:
    """Returns the first line, or all the lines of a grid of numbers, of bullets or of a list that opens there."""
    if grid := _GRID.match(text):
        return grid[0]
    if bullets := _SHORT_BULLETS.match(text):
        return ", ".join(line[2:].strip() for line in bullets[0].strip().split("\n"))
    lines = text.split("\n", _MAX_LIST_LINES)[:_MAX_LIST_LINES]
    if text.startswith("["):
        depth = 0
        for count, line in enumerate(lines, start=1):
            depth += line.count("[") - line.count("]")
            if depth <= 0:
                return "\n".join(lines[:count])
    return lines[0]
