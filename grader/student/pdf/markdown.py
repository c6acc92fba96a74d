"""Keeps pandoc from taking an answer's words for markup, and finds those that it drops all the same."""

import re
from collections import Counter
from collections.abc import Iterator

# Noncharacters stand in for these signs. Unlike a backslash, they are harmless inside maths and code.
SIGNS, STAND_INS = "*:|", "\ufdd0\ufdd1\ufdd2"
TIMES = re.compile(r"(?<=[\w)\]])\*(?=[\w(\[])")
DEFINITION = re.compile(r"^ {0,3}(\[[^\[\]\n]+\]):(?=(\s*<?https?:)?)", re.M)
GIVEN = re.compile(r"[\[(][^\[\]()|\n]*[^\[\]()|\s\\]\|[^\[\]()|\s][^\[\]()|\n]*[\])]")  # as in E[r|a]
WORD = re.compile(r"[^\W\d_]{2,}")
# Fences, images, labels, attributes, entities and Roman list markers are not meant to be printed.
MARKUP = re.compile(
    r"^[ \t>]*(?:```|~~~|:::).*|!\[[^\[\]\n]*\](?:\([^()\n]*\))?|\[\^[^\[\]\n]*\]|(?<=\])\[[^\[\]\n]*\]"
    r'|^ {0,3}\[[^\[\]\n]*\]:|\{(?:[#.]|\w+=)[^{}\n]*\}|&#?\w+;|^[ \t>]*\(?[ivxIVX]+[.)]| "[^"\n]*"\)',
    re.M,
)


def shielded(text: str) -> str:
    """The text with stand-ins for the signs in `p1*T`, `E[r|a]` and `[1]: Sutton`, which are not markup."""
    used = set(re.findall(r"\[\^[^\[\]\n]+\](?!:)|(?<=\])\[[^\[\]\n]+\]", text))
    hide = str.maketrans(SIGNS, STAND_INS)

    def definition(found: re.Match[str]) -> str:
        is_markup = found[1] in used or (found[2] and not found[1].startswith("[^"))
        return found[0] if is_markup else found[0].translate(hide)

    text = GIVEN.sub(lambda found: found[0].replace("|", "|".translate(hide)), text)
    return DEFINITION.sub(definition, TIMES.sub("*".translate(hide), text))


def unshielded(text: str) -> str:
    """The text with the signs that `shielded` hid put back."""
    return text.translate(str.maketrans(STAND_INS, SIGNS))


def lost_words(text: str, typeset: str) -> Iterator[tuple[int, str]]:
    """Each line with words that are missing from pandoc's output, and those words."""
    lines = [WORD.findall(line) for line in MARKUP.sub(" ", text).split("\n")]
    missing = Counter(word for line in lines for word in line) - Counter(WORD.findall(typeset))
    # A word that is on several lines is charged to the one that lost most.
    for number, line in sorted(enumerate(lines, start=1), key=lambda n: -sum(w in missing for w in n[1])):
        if lost := Counter(line) & missing:
            missing -= lost
            yield number, " ".join(lost)
