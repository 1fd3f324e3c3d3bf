"""Finding the answer of a reply that marks none: the value, option, or yes or no of its closing sentence."""

import re

from .dates import last_date_in
from .markup import BOLD_SPAN, MATH_SPAN, in_plain_characters, span_content, unwrap
from .options import listed_letters, read_choices
from .remarks import alternative_in, before_any_remark
from .sentences import ENDING_CHARACTERS, SENTENCE_END, closing_sentences, highlighted, without_code, word_count
from .spelled import with_parts_as_fractions
from .units import known_unit, leading_unit
from .words import NEGATION, is_direction, meaningful_words, words_in

_CURRENCY_SIGNS = "$€£"
_MAX_VALUE_CHARACTERS = 2_000
_MAX_NAME_WORDS = 4

_FRACTION = r"\\[dt]?frac\{\d+\}\{\d+\}"
_VALUE = re.compile(
    # A sign and a currency; then "2 1/2", "\frac{1}{2}" or "1 200 300",
    rf"(?<![\w.^)])(?:-|minus |negative )?[$€£]?(?:\d+ (?:and )?\d+/\d+|(?:\d+ ?)?{_FRACTION}|\d{{1,3}}(?: \d{{3}})+\b"
    # or the hedge "7 or 8", or "1,250.5", "3:45" or ".5"; then a power, as in "2e-3" or "2 x 10^3", and a % sign;
    r"|\d+ or \d+(?![\d%/]|[.,]\d)|\d+(?:[,/:.-]\d+)*|\.\d+)(?:e[-+]?\d+|(?: ?[x×*] ?10)?\^\{?-?\d+\}?)?%?"
    # then words that change the value: "3 million", "5 degrees below zero".
    r"(?: (?:thousand|million|billion|[千万亿])|(?: degrees|°)? below zero)?"
)
_ITEM = r"-?\d+(?:[./]\d+)?"
# Several numbers that end a sentence: "The roots are 2, 3 and 5." or "Result: [1, 2]".
_NUMBER_LIST = re.compile(
    rf"(?:\b(?:is|are|be|gives|get|becomes)|:|^) ?([\[(]?{_ITEM}(?:(?:,? (?:and |or )?){_ITEM}){{1,200}}[\])]?)\.?$"
)
# What may follow a unit, as in `5 km away`. Before any other word it may be no unit: `3 second prizes`.
_AFTER_UNIT = re.compile(
    r"(?! [a-z])| (?:to|in|for|of|on|at|by|from|with|after|before|each|altogether|left|away|long)\b"
)
# Two or more lines of numbers that end the text: "1 2\n3 4".
_GRID = re.compile(r"(?:^|\n)((?:(?:-?\d+ +)+-?\d+ *(?:\n|$)){2,})\Z")
# "(B)", "option B"
_OPTION = re.compile(r"(?<!\w)\([A-Z]\)|\b(?:[Oo]ption|[Cc]hoice)\b")
# The opening of "Yes, it is." or "Therefore, false."
_YES_OR_NO = re.compile(r"(?:(?:so|therefore|thus),? )?(yes|no|true|false)(?:[,.!]|$)", re.IGNORECASE)
# A closing fence with one line in a named language, "```bash\nls -l\n```", or with output: "It prints:\n```\n7\n```".
# Python in a fence is a program to run, and never an answer.
_CLOSING_FENCE = re.compile(
    r"(?:```(?!py)\w+\n(?P<line>[^\n]+)|(?:output|prints?|result)[^\n]{0,20}:\W*?```(?:text)?\n(?P<output>[^`]+))\n```\Z",
    re.IGNORECASE,
)
# A closing list of items of up to four words: "They are:\n- red\n- dark blue".
_CLOSING_ITEMS = re.compile(r":\**\s*((?:\n(?:[-*•]|\d+[.)]) (?:[^\s:=]+ ){0,3}[^\s:=]+ *){2,})\Z")
# Where a sentence turns from its answer to something else: "It is 7, not 8".
_CONCESSION = re.compile(r", (?:although|though|whereas|not|rather than)\b")
# The label of "Total cost: 12".
_LABEL = re.compile(r"^[A-Za-z][A-Za-z ]{2,60}: +")
# "The largest town is Birch"
_SUBJECT_AND_NAME = re.compile(r"(?P<subject>[A-Z].*?) (?:is|was|are|were|be) (?P<name>[^\W\d].*)")
# A mixed number whose whole part stands outside the mathematics: "2 $\frac{1}{2}$".
_SPLIT_MIXED_NUMBER = re.compile(r"(?<![\w.])(?P<whole>\d+) ?(?P<delimiter>\$|\\\()(?=\\[dt]?frac)")
# A word in lower case that has no sign or digit attached, such as "apples" in `7 apples.`
_PLAIN_WORD = re.compile(r"(?<![^ ])[a-z]{2,}(?![^ .,])")


def closing_grid(text: str) -> str | None:
    """Returns the rows of numbers on which the text ends, if it does."""
    grid = _GRID.search(text[-ENDING_CHARACTERS:].rstrip("`\n. "))
    return grid[1] if grid else None


def without_label(line: str) -> str:
    """Removes an opening label such as "Total:"."""
    return _LABEL.sub("", line)


def is_lone_value(text: str) -> bool:
    """Returns whether the text is one line that gives only a value, a name or a list, and is no sentence."""
    line = without_label(text.strip())
    if "\n" in line or "```" in line or len(line) > _MAX_VALUE_CHARACTERS:
        return False
    if not re.search(r"\w", line) or SENTENCE_END.search(line):
        return False
    is_enclosed = line[0] + line[-1] in ("[]", "()", "{}", "''", '""')
    if is_enclosed or word_count(line) <= 2:
        return True
    items = line.split(",")
    is_list_of_short_items = len(items) > 2 and all(len(item.split()) <= 2 for item in items)
    return is_list_of_short_items or all(map(_may_be_in_a_value, _PLAIN_WORD.findall(line)))


def _may_be_in_a_value(word: str) -> bool:
    """Returns whether the word is like those of "3 miles north of the Lake"."""
    return word in ("and", "of", "the", "at") or is_direction(word) or bool(known_unit(word))


def closing_answer(text: str, question: str) -> str | None:
    """Returns the answer on which a text ends, from its layout or else from its last sentences."""
    if grid := closing_grid(text):
        return grid
    if block := _closing_block(text[-ENDING_CHARACTERS:].rstrip()):
        return block
    prose = without_code(text)
    if is_lone_value(prose):
        return unwrap(prose)
    sentences = closing_sentences(text)
    return _answer_in_last_sentences(sentences, question) if sentences else None


def _closing_block(text: str) -> str | None:
    """Returns the command or the output in a closing fence, or the items of a closing list, joined by commas."""
    if fence := _CLOSING_FENCE.search(text):
        return (fence["line"] or fence["output"]).strip()
    if item_list := _CLOSING_ITEMS.search(text):
        lines = item_list[1].strip().split("\n")
        return ", ".join(line.partition(" ")[2].strip() for line in lines)
    return None


def _answer_in_last_sentences(sentences: list[str], question: str) -> str | None:
    """Tries the last sentence, then an option that is called correct, then bold type, then a closing name."""
    last_sentence = sentences[-1]
    main_clause = _CONCESSION.split(in_plain_characters(last_sentence))[0]
    answer = _answer_in_sentence(main_clause, question)
    if last_sentence.startswith("- "):
        # The options that were rejected are often explained in a list after the right one.
        answer = _option_called_correct(sentences[-6:], question) or answer
    elif not answer:
        answer = _option_called_correct(sentences[-3:], question)
    if answer:
        return answer
    bold_texts = map(span_content, BOLD_SPAN.finditer(" ".join(sentences[-3:])))
    # A label or a heading such as **Step 3** is no answer.
    candidates = [text for text in bold_texts if not re.search(r":|^step\b", text, re.IGNORECASE)]
    if candidates:
        return unwrap(candidates[-1])
    return _closing_name(last_sentence, question)


def _option_called_correct(sentences: list[str], question: str) -> str | None:
    """Returns the option of the last sentence that calls one correct, as "B is the best choice" does."""
    for sentence in reversed(sentences):
        if not re.search(r"\b(?:correct|best)\b", sentence):
            continue
        if options := _named_options(sentence, question):
            return options
    return None


def _closing_name(sentence: str, question: str) -> str | None:
    """Returns the words that end a sentence such as "The largest town is Birch", if it speaks of what was asked."""
    statement = _SUBJECT_AND_NAME.fullmatch(unwrap(sentence))
    if not statement or NEGATION.search(sentence) or alternative_in(sentence):
        return None
    name = before_any_remark(statement["name"])
    if len(name.split()) > _MAX_NAME_WORDS:
        return None
    subject = words_in(statement["subject"])
    is_about_the_question = meaningful_words(subject).keys() & meaningful_words(words_in(question)).keys()
    is_about_the_answer = bool(subject) and subject[-1] in ("it", "answer")
    return name if is_about_the_question or is_about_the_answer else None


def _answer_in_sentence(sentence: str, question: str) -> str | None:
    """Returns the first that it has of: a yes or no, options, a highlight, closing code, a last formula, a value."""
    if yes_or_no := _YES_OR_NO.match(unwrap(sentence)):
        return yes_or_no[1]
    sentence = _SPLIT_MIXED_NUMBER.sub(r"\g<delimiter>\g<whole>", sentence)
    sentence = with_parts_as_fractions(sentence)
    if answer := _named_options(sentence, question) or highlighted(sentence):
        return answer
    if inline_code := re.search(r"`([^`]+)`\.?$", sentence):
        return inline_code[1]
    formulas = list(MATH_SPAN.finditer(sentence))
    if formulas and not _VALUE.search(sentence, formulas[-1].end()):
        return span_content(formulas[-1])
    after_equals_sign = sentence.rpartition("=")[2]
    return _last_value(after_equals_sign, question)


def _last_value(text: str, question: str) -> str | None:
    """Returns the last list, date, or number with its unit. A number that the question has is the last resort."""
    if number_list := _NUMBER_LIST.search(text):
        return number_list[1]
    values = list(_VALUE.finditer(text))
    if not values:
        return None
    date = last_date_in(text)
    if date and date.end() >= values[-1].end() and date[0] not in question:
        return date[0]
    in_question = {value.lstrip(_CURRENCY_SIGNS) for value in _VALUE.findall(in_plain_characters(question))}
    new_values = [value for value in values if value[0].lstrip(_CURRENCY_SIGNS) not in in_question]
    value = new_values[-1] if new_values else values[-1]
    after = text[value.end() :]
    unit = leading_unit(after)
    return value[0] + unit if _AFTER_UNIT.match(after, len(unit)) else value[0]


def _named_options(sentence: str, question: str) -> str | None:
    """Returns the option letters that the sentence commits to, with brackets if it has them: `(A), (C)`."""
    letters = read_choices(sentence, question)
    listed = listed_letters(question)
    are_options = listed.issuperset(letters) if listed else _OPTION.search(sentence)
    if not letters or not are_options:
        return None
    return ", ".join(f"({letter})" if f"({letter})" in sentence else letter for letter in letters)
