"""IDs after a label such as "Clave única", and whether the text gives them as its author's own."""

import re
from collections.abc import Iterator
from itertools import islice

from grader.core.text import without_accents

# In JSON an accent may be an escape; in LaTeX it may be \'u, and the number may be in a command.
# What lies between label and number matches in one way only, so that a failure takes linear time.
LABEL = re.compile(
    r"(?:claves?[ _~]{0,3}(?:[uú]|u\u0301|\u00b4 ?u|\\u00[fd]a|\\'\{?u\}?)nicas?|\bstudent[ _]ids?"
    r"|(?<![^\W_])c\.?u(?![a-z]))"
    r"(?:[\s:=_*#.,~`'\"(){}\[\]|$<>-]|\\[a-z]{0,12}(?![a-z])|\b[ei]s\b){0,30}([0-9]{1,30})",
    re.I,
)
NUMBER = re.compile(r"(?<![0-9])(?<!\b[0-9]\.)[0-9]+")  # but not the decimals of 0.123456
MARKUP = re.compile(r"\\(?:begin|end|[hv]space\*?)\{[^{}]*\}|\\[a-zA-Z]+|\\['~\"]|</?[a-z][^<>]*>|&\w+;")
CREDIT = re.compile(
    r"\b(?:gracias|agradec|thank|acknowledg|cr[eé]dit|coll?abor|discut|discuss|ayud|help(?:ed)?\b|basad|based"
    r"|adaptad|adapted|copi[aeé]|tomad|taken|inspir|compa[nñ]er|classmate|partner|amig|friend|revis[oóa]"
    r"|review|source|original|idea|ejemplo|example)"
    r"|^\W*fuentes?\b",  # elsewhere it is a surname
    re.I,
)
MINE = {"mi", "my"}
INTRODUCTION = re.compile(
    r"(?:hola |hello |hi )?(?:mi |my )?(?:nombre|name|alumn[oa]|estudiante|student|aut(?:ora?|hor)|soy"
    r"|i am|me llamo|by|(?:hecho|elaborado|realizado|presentado|entregado) por)\b"
)
PARTICLES = {"de", "del", "la", "las", "los", "y", "van", "von", "da"}
# These bring in someone else: "con Eva", "from Eva".
LINKING = {"con", "with", "por", "by", "to", "from", "para", "segun", "su", "his", "her", "their"}
# What may stand between the IDs of a team. Any other word may bring in someone who only helped.
BETWEEN_IDS = re.compile(r"(?:[\s,;/&+_*'\"`{}\[\]|\\-]|y|e|and)+", re.I)
MOST_LABELS = 100  # in one text
MOST_CONTEXT = 400  # characters read on each side of a label


def labelled_numbers(text: str, digits: int) -> Iterator[tuple[str, bool]]:
    """Each number after a label, other IDs on its line, and whether each is plainly the author's."""
    for label, after, is_own in _labels(text):
        yield label[1], is_own
        credit = CREDIT.search(after)
        for number in NUMBER.finditer(after):
            if len(number[0]) == digits:
                yield number[0], is_own and not (credit and credit.start() < number.start())


def labelled_lists(text: str, digits: int) -> Iterator[tuple[str, list[str]]]:
    """Each line on which a label has several of the authors' own IDs after it and no word, with those IDs.

    A number with a digit too few or too many is among them, so that nobody is left out for a slip.
    """
    for label, after, is_own in _labels(text):
        *gaps, end = re.split("[0-9]+", MARKUP.sub(" ", after))
        numbers = [label[1], *re.findall("[0-9]+", MARKUP.sub(" ", after))]
        is_list = gaps and all(map(BETWEEN_IDS.fullmatch, gaps)) and not _words(end)
        if is_own and is_list and all(abs(len(number) - digits) <= 1 for number in numbers):
            yield label[0] + after, numbers


def _labels(text: str) -> Iterator[tuple[re.Match[str], str, bool]]:
    """Each label with its number, the rest of its line, and whether the number is plainly the author's."""
    for label in islice(LABEL.finditer(text), MOST_LABELS):
        *above, before = re.split(r"[\r\n]", text[max(0, label.start() - MOST_CONTEXT) : label.start()])
        after = re.split(r"[\r\n]", text[label.end() : label.end() + MOST_CONTEXT])[0]
        yield label, after, _is_own(above, MARKUP.sub("", before), after)


def _is_own(above: list[str], before: str, after: str) -> bool:
    words = _words(before)
    if words and words[-1].lower() in MINE:
        return True
    rest_of_clause = re.split(r"[.,;(|]", after)[0]
    if before.count("(") > before.count(")") or CREDIT.search(f"{' '.join(words)} {rest_of_clause}"):
        return False
    if words:  # in a list of people, the heading is above the first of them
        above = [line for line in above if not LABEL.search(line)]
    previous = next((line for line in reversed(above) if _words(line)), "")
    return not _opens_a_credit(MARKUP.sub("", previous)) and _is_only_a_name(words)


def _opens_a_credit(line: str) -> bool:
    """Whether it is a heading such as "Agradecimientos", or a sentence that runs on into the next line."""
    words = _words(line)
    if words and words[-1].lower() in ("con", "with"):
        return True
    end = line.rstrip(" *_}")[-1:]
    runs_on = end in (":", ",", "(") or (len(words) <= 4 and end not in (".", "!"))
    return bool(CREDIT.search(line)) and runs_on


def _is_only_a_name(words: list[str]) -> bool:
    """Nothing, words with capitals, or whatever follows "Nombre" and the like without bringing in another."""
    lowered = [word.lower() for word in words]
    if introduction := INTRODUCTION.match(" ".join(lowered)):
        name = lowered[len(introduction[0].split()) :]
        return len(name) <= 10 and LINKING.isdisjoint(name[:-1])  # the last may be "con" in "con clave única"
    if lowered and lowered[0] in PARTICLES:
        return False
    return LINKING.isdisjoint(lowered) and all(word[0].isupper() or word in PARTICLES for word in words)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", without_accents(text))
