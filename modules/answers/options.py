"""Reading which of a question's lettered options an answer names."""

import re
from functools import lru_cache
from itertools import islice

from .markup import as_plain_words, in_plain_characters

# An option's letter and its text.
Option = tuple[str, str]

_MAX_CHARACTERS = 5_000
_MAX_LEAD_INS = 50
_USUAL_LETTERS = frozenset("ABCDEFGHIJ")

# An option on a line of its own: "(A) oak", "B. elm", "C: ash".
_OPTION_LINE = re.compile(r"^[ \t]*\(?([A-Z])[).:][ \t]*(\S.*)$", re.MULTILINE)
# A letter in brackets anywhere: "(A)".
_BRACKETED_LETTER = re.compile(r"(?<!\w)\(([A-Z])\)")
_REASON = r"because|since|as|which|given|due|not|rather|instead|while|whereas"
_IS_RIGHT = r"(?:is|are|seems|\w+ be) (?:both |all |the )?(?:only |most )?(?:correct|right|best|true|answer|one)|fits"
# What may follow a bare letter that is an option: punctuation, the end, " because", " is the best".
# Before any other word, a letter may be an article, a pronoun or a name: `A gas`, `I think`, `B cells`.
_AFTER_LETTER = re.compile(
    r"[.:,;!&/+](?![a-z]|\w\.)| ?$| [-(&]| [A-Z]\b| [^\x00-\u036f]"
    rf"| (?:{_REASON}|and|or|only|for|here|{_IS_RIGHT})\b"
)
# "(b)", "[B]", "B)", "option B"
_LETTER = re.compile(
    r"(?i:(?:options?|choices?|answer|letter):? )?(?:[(\[](?P<bracketed>[A-Za-z])[)\]]|(?P<bare>[A-Za-z])(?![\w'])\)?)"
)
# The places where an option may be named.
_LEAD_IN = re.compile(
    # The start; before a bracketed letter or the word option; after a colon; before the letter that ends "well, B";
    r"^|(?<=\s)(?=\([A-Z]\)|(?i:options?|choices?) )|(?:[:是选選は]|选项|选择) |(?<=[a-z]), (?=[A-Z]$)"
    # or after a word such as "is ", "clearly " or "choose ".
    r"|\b(?i:is|are|be|it's|so|thus|hence|therefore|but|with|both|la|course|[a-z]{3,12}ly"
    r"|choose|pick|select|say|think|guess|leaves),? "
)
# What joins two letters: ", and ", " & ", "/", a space, or nothing.
_JOINER = re.compile(r" ?(?:[,;]? ?(?:and|und|et|&|和) |[,;&+/] ?)| ?")
# The math delimiters or quotation marks of "$B$".
_LETTER_QUOTES = re.compile(r"[$\"](?=[A-Z]\b)|(?<=\b[A-Z])[$\"]")
# "not B", "rather than (A) or (C)"
_REJECTED = re.compile(r"\b(?:not|rather than|instead of) (?:option )?\(?[A-Z]\b\)?(?: n?or \(?[A-Z]\b\)?)?")
# The end of a clause, as in "no, it is". A comma before a letter is part of a list.
_CLAUSE_END = re.compile(r"[,;] ?(?!\(?[A-Z]\b|$)")
# Words before a letter that turn it down: "it cannot be", "all but", "we rule out".
_DENIAL_BEFORE = re.compile(
    r"\b(?:not|cannot|no|neither|none|anything|all but|except|wrong|incorrect|unlikely|eliminat\w+|out)\b|n't\b|不",
    re.I,
)
_DENIAL_AFTER = re.compile(
    # Words right after a letter that turn it down: " is wrong", ", but that isn't".
    r"[,.]? ?(?:but (?:it|that) |which )?(?:is|are|was|can)(?: ?not|n't| wrong| incorrect| false)\b"
    # Or a later clause does, with no other letter before that: " looks good but does not fit".
    r"|(?:(?!\b(?:because|since|as|while|whereas|others?|rest)\b)[^A-Z.;]){0,80}"
    r"(?:(?: not|n't) (?:fit|match|work|apply|hold|be right)|(?:is|be|it|so) (?:wrong|incorrect|ruled out))\b"
)
# Where an explanation starts, in which other letters may come up: "because", or a new sentence: ". C is too big".
_EXPLANATION = re.compile(rf"\b(?:{_REASON})\b|[.;] (?=[A-Z][a-z]|[A-Z] (?:is|and)\b)")
# A capital that stands alone, such as "C", unless it is the first word of `A gas` or `I think`.
_LONE_CAPITAL = re.compile(r"(?<![\w'])(?:[B-HJ-Z]\b|[AI]\b(?! [a-z]|'))")
# A second option that is left open: "or C", "maybe (c)".
_HEDGE = re.compile(
    rf"\b(?i:or|maybe|perhaps|possibly|wait|actually|as well as)\b[^.]{{0,20}}?(?:{_LONE_CAPITAL.pattern}|\([a-z]\))"
)


@lru_cache(maxsize=256)
def listed_letters(question: str) -> frozenset[str]:
    """Returns the letters of the question's options. It has none unless both A and B are among them."""
    question = in_plain_characters(question)
    letters = {letter for letter, _ in _OPTION_LINE.findall(question)}
    letters.update(_BRACKETED_LETTER.findall(question))
    return frozenset(letters) if {"A", "B"} <= letters else frozenset()


def listed_options(question: str) -> list[Option]:
    """Returns the letter and the text of each option that has a line of its own."""
    return [(letter, _plain_text(text)) for letter, text in _OPTION_LINE.findall(in_plain_characters(question))]


def read_choice(answer: str, question: str = "") -> str | None:
    """Returns the one option letter that an answer names, by itself or by the option's text."""
    letters = read_choices(answer, question)
    return letters[0] if len(letters) == 1 else None


def read_choices(answer: str, question: str = "") -> list[str]:
    """Returns the letters that an answer commits to, in its order. A hedge, such as "A or B", commits to none."""
    options = listed_options(question)
    text = _plain_text(answer)
    # One character is a letter before it is the text of an option.
    letters = _letters_of_texts([text], options) if len(text) > 1 else []
    if letters:
        return letters
    listed = listed_letters(question)
    if letters := only_letters(answer, listed or _USUAL_LETTERS):
        return letters
    if letters := _letters_in_prose(text, options, listed):
        return letters
    return _letters_of_texts(re.split(r",? and |, ?", text), options)


def only_letters(answer: str, listed: frozenset[str]) -> list[str]:
    """Returns the letters of an answer that has nothing else: `B`, `(a), (c)`, `['A', 'C']`, or `AC` if `listed`."""
    words = re.sub(r"\band\b|[][(){}'\"$,;&\\]", " ", _plain_text(answer)).split()
    if len(words) == 1:
        word = words[0]
        has_only_distinct_options = len(set(word) & listed) == len(word)
        if word.isupper() and has_only_distinct_options:
            return list(word)
    if all(re.fullmatch("[A-Za-z]", word) for word in words):
        return [word.upper() for word in words]
    return []


def _plain_text(text: str) -> str:
    """Removes markup, enclosing quotation marks and final punctuation."""
    return as_plain_words(text[:_MAX_CHARACTERS]).strip("'\" ").rstrip(".!")


def _letters_of_texts(items: list[str], options: list[Option]) -> list[str]:
    """Returns the letter of each item, if every item is the text of exactly one option."""
    letters = []
    for item in items:
        matching = {letter for letter, text in options if _folded(text) == _folded(item)}
        if len(matching) != 1:
            return []
        letters.append(matching.pop())
    return letters


def _folded(text: str) -> str:
    """Returns the text in lower case, without spaces around its commas."""
    return re.sub(" ?, ?", ",", text.casefold())


def _letters_in_prose(text: str, options: list[Option], listed: frozenset[str]) -> list[str]:
    """Returns the first letters that the text does not turn down: B in "A is wrong, so B". A hedge gives none."""
    text = _REJECTED.sub("", _LETTER_QUOTES.sub("", text))
    denied: set[str] = set()
    for lead_in in islice(_LEAD_IN.finditer(text), _MAX_LEAD_INS):
        letters, end = _run_of_letters(text, lead_in.end(), options)
        if not letters:
            continue
        before = text[: lead_in.end()]
        after = text[end:]
        clause_before = _CLAUSE_END.split(before)[-1]
        if _DENIAL_BEFORE.search(clause_before) or _DENIAL_AFTER.match(after):
            denied.update(letters)
        elif denied.isdisjoint(letters):
            option_texts = " ".join(option_text for letter, option_text in options if letter in letters)
            in_option_texts = _LONE_CAPITAL.findall(option_texts)
            left_open = _mentioned_letters(before, after, listed).difference(letters, denied, in_option_texts)
            if left_open or _HEDGE.search(after):
                return []
            return list(dict.fromkeys(letters))
    return []


def _mentioned_letters(before: str, after: str, listed: frozenset[str]) -> set[str]:
    """Returns the options that the text before and after an answer mentions, up to where an explanation starts."""
    after = _EXPLANATION.split(after, maxsplit=1)[0]
    bare_letters = set(_LONE_CAPITAL.findall(f"{before} {after}")) & listed
    return bare_letters | set(_BRACKETED_LETTER.findall(after))


def _run_of_letters(text: str, position: int, options: list[Option]) -> tuple[list[str], int]:
    """Reads letters from `position` on, as in "(A) oak and (C)". Returns them, and where they end."""
    letters = []
    end = position
    while mention := _LETTER.match(text, position):
        letter = (mention["bracketed"] or mention["bare"]).upper()
        option_text = _match_option_text(text, mention.end(), letter, options)
        if not _names_an_option(mention, has_option_text=bool(option_text)):
            break
        letters.append(letter)
        end = option_text.end() if option_text else mention.end()
        joiner = _JOINER.match(text, end)
        position = joiner.end() if joiner else end
    return letters, end


def _match_option_text(text: str, position: int, letter: str, options: list[Option]) -> re.Match[str] | None:
    """Matches the text of this letter's option at `position`, as in ": oak" or " (oak)"."""
    option_texts = [option_text for option_letter, option_text in options if option_letter == letter]
    if not option_texts:
        return None
    pattern = "|".join(rf"[ .:,-]*\(?{re.escape(option_text)}(?!\w)\)?" for option_text in option_texts)
    return re.compile(pattern, re.IGNORECASE).match(text, position)


def _names_an_option(mention: re.Match[str], has_option_text: bool) -> bool:
    """Returns whether a letter is an option, and no word such as the "A" of "A gas"."""
    if mention["bracketed"] or mention[0].endswith(")"):
        return True
    text = mention.string
    # In lower case, it must open the text and have no word after it.
    if mention["bare"].islower() and (mention.start() > 0 or text.startswith(" ", mention.end())):
        return False
    is_called_an_option = len(mention[0]) > 1
    return has_option_text or is_called_an_option or bool(_AFTER_LETTER.match(text, mention.end()))
