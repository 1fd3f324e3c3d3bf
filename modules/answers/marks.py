"""The ways in which a text marks its answer: a box, a JSON field, or a phrase such as "the answer is"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .closing import SENTENCE_END, closing_answer, closing_sentences, highlighted, word_count
from .markup import MATH_SPAN, as_plain_words, boxes, span_content, unwrap
from .options import read_choices
from .quantities import read_number, same_number

SEARCHED_CHARACTERS = 100_000
_PHRASE = re.compile(
    r"\b(?P<firm>(?:final|correct) )?answer(?: to (?:the|this|your) (?:question|problem))?[*_]*[ \t]*"
    r"(?:(?:is|would be|will be|should be|must be)\b[*_]*[ \t]*:?|[:=])"
    r"|^[#* \t]*(?P<heading>(?:final )?answer)[*_ \t]*$"
    r"|^####(?=[ \t]*[-$\d.,]+[ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER_ABROAD = (
    r"(?:end)?antwort|antwoord|réponse|respuesta|resposta|risposta|svar(?:et)?|odpowiedź|odpověď|răspuns(?:ul)?|cevap"
    r"|yanıt|jawa[bp]an(?:nya)?|jibu|đáp án|ответ|відповідь|απάντηση|الإجابة|الجواب|התשובה|תשובה|پاسخ|उत्तर|উত্তর"
)
_ANY_PHRASE = re.compile(
    rf"{_PHRASE.pattern}|\banswer[*_ ]*[：﹕]|^(?:answer|ответ) [-–—] |[【\[](?:答案|答え|正解|정답)[】\]]"
    rf"|(?<!\w)(?:{_ANSWER_ABROAD})(?: (?:final|corre|giust|juste|defini|đúng|akhir|النهائية|الصحيحة)\w*)?[*_]*"
    r"(?: (?:ist|lautet|is|est|es|é|è|är|er|to|este|adalah|ni|là|это|είναι|هي|هو|היא|है)(?!\w) ?[:：]?| ?[:：])"
    r"|(?:答案|答え|回答|解答|正解|정답|답변|คำตอบ|答(?=[:：])|답)[*_]* ?"
    r"(?:(?:应该?|就)?[是为為选は은는]|คือ|(?=[:：]))[:：、]?",
    _PHRASE.flags,
)
# "The answer is correct" talks about an answer without giving one.
_REMARK = re.compile(
    r"(?:indeed |also )?(?:(?:in)?correct|right|wrong|consistent|reasonable|verified|confirmed|valid)"
    r"(?: (?:and|as|because|since|with|by)\b.*)?$|not (?:in|among|one of|an?)\b"
    r"|(?:in the form|of the form|expected|supposed|required)\b|(?:正确|对)的|(?:korrekt|richtig|correct[ae])$",
    re.IGNORECASE,
)
SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|mistake|wrong|incorrect|correction)\b", re.IGNORECASE)
_BETWEEN_BOXES = re.compile(
    r"(?:[\s$,;]|\\[()\[\], ]|\\q?quad|(?:\\text\{\s*)?(?:and|or)\s*\}?|[a-z](?:_\w)?\s*=){1,30}"
)
_ENCLOSURES = (("<<<", ">>>"), ("<answer>", "</answer>"), ("<|begin_of_box|>", "<|end_of_box|>"))
_QUOTED_SENTENCES = re.compile(r"""(['"])[^'"]*[.!] [^'"]*\1(?=\.?\s*$)""")
_SHORT_BULLETS = re.compile(r"(?:[-*•] (?:[^\s:=]+ ){0,4}[^\s:=]+ *(?:\n|\Z)){2,}(?![-*•] )")
_JSON_ANSWER = re.compile(
    r"""[{,]\s*(["'])(?:final[_ ]?)?answer\1\s*:\s*"""
    r"""(?:(["'])(?P<string>(?:\\.|(?!\2)[^\\]){1,2000})\2"""
    r"|(?P<other>\[[^{}:]{1,2000}\]|-?\d[-+.\w/]*|true|false|null))\s*[,}]",
    re.IGNORECASE,
)
_STARTS_WORKING = re.compile(
    r"[*\s]*(?:(?i:let(?:'s| us| me)|first(?:,| we)|to (?:find|solve)|step 1)|[Ww]e [a-z]|(?<=\n)1[.)] .*\n+2[.)] )"
)
_REASONS_TO_A_VALUE = re.compile(r"\d.*\b(?:so|therefore|thus|hence|leaving)\b.*\d")
CONCLUDES = re.compile(r"^(?:so|therefore|thus|hence|that (?:leaves|makes|gives)|in (?:all|total))\b|=", re.IGNORECASE)
_EXPLAINS = re.compile(r"\b(?:explanation|reasoning|this is because|this follows|here's (?:why|how)|check)\b", re.I)
CHECKS = re.compile(r"\b(?:check|verif)", re.IGNORECASE)
_APPROXIMATE = re.compile(r"\b(?:about|around|roughly|approx\w*|nearly)\b|[≈~]", re.IGNORECASE)


class Mark(NamedTuple):
    """A marked answer, with the text before and after it."""

    answer: str
    before: str = ""
    after: str = ""


def marked_in_line(line: str) -> str | None:
    """The answer that one printed line marks. Prompts quote it, so reading it anew costs cached replies."""
    line = line.strip()[-SEARCHED_CHARACTERS:]
    enclosed, end = last_enclosed(line)
    for phrase, stated in _statements(line, end, _PHRASE, truncated=False):
        if not _is_remark(stated) and (not enclosed or _is_firm(phrase, end)):
            return stated
    return enclosed


def find_mark(text: str, truncated: bool, question: str = "") -> Mark | None:
    """The last answer that the text marks as one: in JSON, in a box, or after "the answer is"."""
    enclosed, end = last_enclosed(text)
    if in_json := _json_answer(text, end):
        return Mark(in_json)
    for phrase, stated in _statements(text, end, _ANY_PHRASE, truncated):
        if _is_supposed(phrase) or (_is_remark(stated) and not _is_offered(stated, phrase, question)):
            continue
        if enclosed:
            is_the_answer = _is_firm(phrase, end) or _replaces_box(phrase, stated, enclosed, end)
        else:
            is_the_answer = not _heads_working(phrase, stated, truncated)
        if is_the_answer:
            return _located(stated, text, text.find(stated, phrase.end()))
    if not enclosed:
        return None
    start = text.rfind(enclosed, 0, end)
    return Mark(enclosed, text[: max(start, 0)], text[end:])


def _located(answer: str, text: str, start: int) -> Mark:
    """Where markup has been taken out of the answer, it is not found again, and has no text round it."""
    return Mark(answer) if start < 0 else Mark(answer, text[:start], text[start + len(answer) :])


def _is_supposed(phrase: re.Match[str]) -> bool:
    """Whether it is about another case, as in "If you meant the median, the answer would be 16"."""
    sentence = re.split(r"[.!?]\s|\n", phrase.string[max(0, phrase.start() - 200) : phrase.start()])[-1]
    return "would" in phrase[0] and bool(re.search(r"\b(?:if|had|otherwise)\b", sentence, re.IGNORECASE))


def _is_remark(stated: str) -> bool:
    return bool(_REMARK.match(stated))


def _is_offered(word: str, phrase: re.Match[str], question: str) -> bool:
    """Whether a word such as "valid" is the answer itself: it has a label, or the question asks about it."""
    if not word.isalpha():
        return False
    stem = word.lower().removeprefix("in")
    asks_about_it = re.search(rf"\b(?:in)?{stem}(?:\?|,? or\b)|\bor (?:in)?{stem}\b", question, re.IGNORECASE)
    return _is_label(phrase) or bool(asks_about_it)


def _json_answer(text: str, box_end: int) -> str | None:
    """The field `answer` of a JSON object that opens or ends the reply. Models seldom escape their LaTeX in it."""
    fields = list(_JSON_ANSWER.finditer(text))
    if not fields or fields[-1].end() < box_end:
        return None
    opens = text.startswith(("{", "```json")) and not _ANY_PHRASE.search(text, fields[-1].end())
    if not (opens or text.rstrip("`\n ").endswith("}")):
        return None
    return fields[-1]["other"] or re.sub(r"""\\([\\"'])""", r"\1", fields[-1]["string"]).strip()


def _statements(
    text: str, start: int, phrases: re.Pattern[str], truncated: bool
) -> Iterator[tuple[re.Match[str], str]]:
    """Each phrase that states an answer, with that answer, from the last back."""
    for phrase in reversed(list(phrases.finditer(text, start))[-20:]):
        if stated := _stated(text[phrase.end() :], truncated):
            yield phrase, stated


def _is_firm(phrase: re.Match[str], box_end: int) -> bool:
    return bool(phrase["firm"] or SECOND_THOUGHTS.search(phrase.string, box_end, phrase.start()))


def _is_label(phrase: re.Match[str]) -> bool:
    """As `Answer:` is, and "the answer is" is not."""
    return bool(phrase["heading"] or phrase[0].endswith((":", "：", "#")))


def _replaces_box(phrase: re.Match[str], stated: str, boxed: str, box_end: int) -> bool:
    """A box may hold a step of the working. A later sentence outranks it by giving another answer, plainly."""
    between = phrase.string[box_end : phrase.start()]
    in_code = between.count("```") % 2 or phrase[0].endswith("=")
    if in_code or not re.search(r"[\n.。]", between) or CHECKS.search(between[-80:]) or _APPROXIMATE.search(stated):
        return False
    if letters := read_choices(stated):
        return letters != read_choices(boxed)
    plain = _is_label(phrase) or re.match(r"(?:[a-z] ?= ?)?[-\d$\\(\[√π¼-¾]", stated)
    return bool(plain) and word_count(stated) <= 2 and not _restates(stated, as_plain_words(boxed))


def _restates(stated: str, boxed: str) -> bool:
    """As an option's text, a word with its article, or a rounded decimal does."""
    if re.fullmatch(r"\(?[A-Z]\)?", boxed) or (boxed.isalpha() and len(boxed) > 1 and boxed.lower() in stated.lower()):
        return True
    number, in_box = read_number(stated), read_number(boxed)
    rounds = number and (number.last_place or number.percent) and re.search(r"[\\/]", boxed)
    return bool(rounds or (number and in_box and same_number(in_box, number)))


def _heads_working(phrase: re.Match[str], stated: str, truncated: bool) -> bool:
    """Whether `Answer:` opens the whole solution, which then ends on its result."""
    before, rest = phrase.string[: phrase.start()], phrase.string[phrase.end() :]
    if phrase["firm"] or not _is_label(phrase):
        return False
    if _STARTS_WORKING.match(rest) or (_REASONS_TO_A_VALUE.search(stated[:500]) and not _is_value(stated)):
        return True
    sentences = closing_sentences(rest)
    if re.search(r"\w", before) or len(sentences) < 2 or _EXPLAINS.search(rest) or _is_bare(stated):
        return False
    # "27 parcels are left" gives the answer, unless the reply goes on to a conclusion.
    works = re.search(r"\d", stated) and not (stated[0].isdigit() and read_number(stated) and "=" not in stated)
    return bool((works or CONCLUDES.search(sentences[-1])) and (truncated or closing_answer(sentences[-1], "")))


def _is_value(stated: str) -> bool:
    """Whether it opens on its answer, whatever reasons follow."""
    return bool(re.match(r"\W*\d", stated) and "=" not in stated) or _is_bare(stated)


def _is_bare(stated: str) -> bool:
    """A value, an option or a verdict, rather than a sentence."""
    if read_choices(stated) or re.match(r"(?:yes|no|true|false)\b", stated, re.IGNORECASE):
        return True
    words = word_count(stated) + stated[0].isupper() + len(re.findall("[\u3041-\u9fff]", stated)) // 2
    return words <= 2 and "=" not in stated


def last_box(text: str) -> tuple[str | None, int]:
    """The last box and where it ends. Boxes side by side, as in "1 and 2", are one list of answers."""
    found = [box for box in boxes(text) if box.content]
    if not found:
        return None, 0
    run = [found.pop()]
    while found and _BETWEEN_BOXES.fullmatch(between := text[found[-1].end : run[0].start]):
        if not re.search(r"(?<!\\),|and|or", between):
            break
        run.insert(0, found.pop())
    return ", ".join(dict.fromkeys(box.content for box in run)), run[-1].end


def last_enclosed(text: str) -> tuple[str | None, int]:
    """What the last box or pair of answer brackets holds, and where it ends."""
    boxed, end = last_box(text)
    for opening, closing in _ENCLOSURES:
        close = text.rfind(closing)
        start = text.rfind(opening, 0, max(close, 0))
        if start >= end and (content := text[start + len(opening) : close].strip()):
            boxed, end = content, close + len(closing)
    return boxed, end


def _stated(rest: str, truncated: bool) -> str | None:
    """The answer at the start of `rest`, which follows a phrase such as "the answer is"."""
    rest = re.sub(r"^[*_]+(?=\s)", "", rest).lstrip(" \t\n:：")
    if fenced := re.match(r"```\w*\n(.*?)```", rest, re.DOTALL):
        return fenced[1].strip() or None
    if rest.startswith(("$$", "\\[")) and (display := MATH_SPAN.match(rest)):
        return span_content(display) or None
    line = _first_line(rest)
    if quoted := _QUOTED_SENTENCES.match(line):
        return quoted[0]
    sentence = SENTENCE_END.split(line, maxsplit=1)[0].strip()
    if truncated and sentence == rest.strip():
        return None
    if _is_remark(unwrap(sentence)):
        return unwrap(sentence)
    return highlighted(sentence) or unwrap(sentence) or None


def _first_line(text: str) -> str:
    """The first line, or all the lines of a grid of numbers or of a list that opens there."""
    if grid := re.match(r"(?:(?:-?\d+ +)+-?\d+ *(?:\n|\.?$)){2,}", text, re.MULTILINE):
        return grid[0]
    if bullets := _SHORT_BULLETS.match(text):
        return ", ".join(line[2:].strip() for line in bullets[0].strip().split("\n"))
    lines, depth = text.split("\n", 500)[:500], 0
    for count, line in enumerate(lines, start=1):
        depth += line.count("[") - line.count("]")
        if depth <= 0 or not text.startswith("["):
            return "\n".join(lines[:count])
    return lines[0]
