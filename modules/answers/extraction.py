"""Finding the final answer in free text."""

import re
from collections.abc import Iterator
from itertools import islice

from .closing import SENTENCE_END, closing_answer, closing_sentences, highlighted, word_count
from .markup import MATH_SPAN, as_plain_words, boxes, span_content, unwrap
from .options import read_choices
from .quantities import read_number, same_number
from .thinking import split_thinking
from .units import leading_unit

_SEARCHED_CHARACTERS = 100_000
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
    rf"{_PHRASE.pattern}|\banswer[*_ ]*[：﹕]|^(?:answer|ответ) [-–—] "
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
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|mistake|wrong|incorrect|correction)\b", re.IGNORECASE)
_BETWEEN_BOXES = re.compile(
    r"(?:[\s$,;]|\\[()\[\], ]|\\q?quad|(?:\\text\{\s*)?(?:and|or)\s*\}?|[a-z](?:_\w)?\s*=){1,30}"
)
_ENCLOSURES = (("<<<", ">>>"), ("<answer>", "</answer>"), ("<|begin_of_box|>", "<|end_of_box|>"))
_FIELD = re.compile(r"\[\[ *## *(\w+) *## *\]\]")
_JSON_ANSWER = re.compile(
    r"""[{,]\s*(["'])(?:final[_ ]?)?answer\1\s*:\s*"""
    r"""(?:(["'])(?P<string>(?:\\.|(?!\2)[^\\]){1,2000})\2"""
    r"|(?P<other>\[[^{}:]{1,2000}\]|-?\d[-+.\w/]*|true|false|null))\s*[,}]",
    re.IGNORECASE,
)
_NEW_QUESTION = re.compile(
    r"^[#*\[ ]{0,6}(?:Q|(?:New |Next )?(?:Question|Problem)|Exercise|Human|User|Frage|Pregunta|问题)(?: ?\d+)?"
    r"\**(?:[:：\]]|(?<=\w{7})$)|(?<=\. )Question:|(?P<end><\|(?:end|endoftext|im_end|eot_id)\|>)",
    re.MULTILINE,
)
_NEW_ANSWER = re.compile(r"^[#*\[ ]{0,6}(?:A|Answer|Solution|Assistant)\**(?:[:\]]|(?<=\w{6})$)", re.MULTILINE)
_STARTS_WORKING = re.compile(
    r"[*\s]*(?:(?i:let(?:'s| us| me)|first(?:,| we)|to (?:find|solve)|step 1)|[Ww]e [a-z]|(?<=\n)1[.)] .*\n+2[.)] )"
)
_REASONS_TO_A_VALUE = re.compile(r"\d.*\b(?:so|therefore|thus|hence|leaving)\b.*\d")
_PREAMBLE = re.compile(r"(?i)\b(?:sure|okay|here(?:'s| is| are)|let(?:'s| us| me)|I(?:'ll| will))\b|:$")
_CONCLUDES = re.compile(r"^(?:so|therefore|thus|hence|that (?:leaves|makes|gives)|in (?:all|total))\b|=", re.IGNORECASE)
_EXPLAINS = re.compile(r"\b(?:explanation|reasoning|this is because|this follows|here's (?:why|how)|check)\b", re.I)
_CHECKS = re.compile(r"\b(?:check|verif)", re.IGNORECASE)
_APPROXIMATE = re.compile(r"\b(?:about|around|roughly|approx\w*|nearly)\b|[≈~]", re.IGNORECASE)
_ASKS_FOR_UNIT = re.compile(
    r"(?i)\b(?:give|include|including|state|with|and)(?: the| its| an?)?(?: \w+)? units?\b"
    r"(?! (?:digit|circle|square|cube|vector|length|radius|side))"
)


def find_answer(reply: str, *, question: str = "", answer_format: str = "", truncated: bool = False) -> str | None:
    """The answer that a reply ends on; None if it states none.

    A box, `<<<...>>>` or "the answer is" marks it. Failing those, it is taken from the closing sentence, unless the
    reply was `truncated` and so has none. There, numbers that only repeat the `question` are passed over.
    """
    text, truncated = _own_part(reply, question, truncated)
    answer = _marked(text, truncated) or (None if truncated else closing_answer(text, question))
    if answer and _ASKS_FOR_UNIT.search(f"{question}\n{answer_format}"):
        return _with_unit(answer, text)
    return answer or None


def marked_answer(reply: str, *, truncated: bool = False) -> str | None:
    """The answer, only if the reply marks it as one."""
    return _marked(*_own_part(reply, "", truncated))


def printed_answer(line: str) -> str | None:
    """The answer that a program's printed line marks. Prompts quote it, so reading it anew costs cached replies."""
    line = line.strip()[-_SEARCHED_CHARACTERS:]
    enclosed, end = last_enclosed(line)
    for phrase, stated in _statements(line, end, _PHRASE, truncated=False):
        if not enclosed or _is_firm(phrase, end):
            return stated
    return enclosed


def _own_part(reply: str, question: str, truncated: bool) -> tuple[str, bool]:
    """The reply without thinking or a further question that the model set itself, and whether that was cut off."""
    text = split_thinking(reply)[0].replace("\r\n", "\n")
    text = _FIELD.sub(lambda field: "\nFinal answer:\n" if field[1].lower().endswith("answer") else "\n", text)
    asked = " ".join(question.split())[:40]
    for label in islice(_NEW_QUESTION.finditer(text), 3):
        own, rest = text[: label.start()][-_SEARCHED_CHARACTERS:], text[label.end() :]
        repeats_question = bool(asked) and asked in " ".join(rest[:200].split())
        if (label["end"] and own.strip()) or _runs_on(own, rest, unmarked_counts=not repeats_question):
            return own.strip(), False
        # A reply that asks itself a question before it has answered works that way throughout.
        if not repeats_question:
            break
    return text[-_SEARCHED_CHARACTERS:], truncated


def _runs_on(own: str, rest: str, unmarked_counts: bool) -> bool:
    """Whether `own` has given its answer, and `rest` is a new problem."""
    answers_anew = _NEW_ANSWER.search(rest)
    if not answers_anew and (_SECOND_THOUGHTS.search(rest) or "?" not in rest[:1_000]):
        return False
    # The only box of a reply is seldom in a problem of its own making.
    only_box = last_enclosed(rest)[0] and not last_enclosed(own)[0]
    if _marked(own, truncated=False):
        return bool(answers_anew or not only_box)
    closing = "".join(closing_sentences(own)[-1:])
    concluded = _CONCLUDES.search(closing) or (re.search(r"\d", closing) and not _PREAMBLE.search(closing))
    return bool(unmarked_counts and concluded and answers_anew and not only_box and own.endswith("\n\n"))


def _marked(text: str, truncated: bool) -> str | None:
    enclosed, end = last_enclosed(text)
    if in_json := _json_answer(text, end):
        return in_json
    for phrase, stated in _statements(text, end, _ANY_PHRASE, truncated):
        if not enclosed and not _heads_working(phrase, stated, truncated):
            return stated
        if enclosed and (_is_firm(phrase, end) or _replaces_box(phrase, stated, enclosed, end)):
            return stated
    return enclosed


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
    return bool(phrase["firm"] or _SECOND_THOUGHTS.search(phrase.string, box_end, phrase.start()))


def _is_label(phrase: re.Match[str]) -> bool:
    """As `Answer:` is, and "the answer is" is not."""
    return bool(phrase["heading"] or phrase[0].endswith((":", "：", "#")))


def _replaces_box(phrase: re.Match[str], stated: str, boxed: str, box_end: int) -> bool:
    """A box may hold a step of the working. A later sentence outranks it by giving another answer, plainly."""
    between = phrase.string[box_end : phrase.start()]
    in_code = between.count("```") % 2 or phrase[0].endswith("=")
    if in_code or not re.search(r"[\n.。]", between) or _CHECKS.search(between[-80:]) or _APPROXIMATE.search(stated):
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
    return bool((works or _CONCLUDES.search(sentences[-1])) and (truncated or closing_answer(sentences[-1], "")))


def _is_value(stated: str) -> bool:
    """Whether it opens on its answer, whatever reasons follow."""
    return bool(re.match(r"\W*\d", stated) and "=" not in stated) or _is_bare(stated)


def _is_bare(stated: str) -> bool:
    """A value, an option or a verdict, rather than a sentence."""
    if read_choices(stated) or re.match(r"(?:yes|no|true|false)\b", stated, re.IGNORECASE):
        return True
    words = word_count(stated) + stated[0].isupper() + len(re.findall("[\u3041-\u9fff]", stated)) // 2
    return words <= 2 and "=" not in stated


def _with_unit(answer: str, text: str) -> str:
    """A number's unit may stand outside the box or the bold type that marks it."""
    if not read_number(answer, in_prose=False) or answer not in text:
        return answer
    after = re.sub(r"^(?:[}$*]|\\\))+", "", text.rpartition(answer)[2][:60])
    return answer + leading_unit(" " + as_plain_words(after.replace("$", "")))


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
    sentence = SENTENCE_END.split(line, maxsplit=1)[0].strip()
    if (truncated and sentence == rest.strip()) or _REMARK.match(unwrap(sentence)):
        return None
    return highlighted(sentence) or unwrap(sentence) or None


def _first_line(text: str) -> str:
    """Or all the lines of a grid of numbers, or of a list that opens on the first."""
    if grid := re.match(r"(?:(?:-?\d+ +)+-?\d+ *(?:\n|\.?$)){2,}", text, re.MULTILINE):
        return grid[0]
    lines, depth = text.split("\n", 500)[:500], 0
    for count, line in enumerate(lines, start=1):
        depth += line.count("[") - line.count("]")
        if depth <= 0 or not text.startswith("["):
            return "\n".join(lines[:count])
    return lines[0]
