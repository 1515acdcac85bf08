"""Splits entries and questions into the same words, in any script."""

import re
from functools import cache, lru_cache

from memory.core import limits
from memory.core.text import normalised

STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been being but by can could d did do does
    doing for from had has have how i if in into is it its ll m me my of on or our re s should so
    some t than that the their them then there these they this those to us ve was we were what
    when where which who why will with would you your""".split()  # noqa: SIM905
)

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, Hangul, kana and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u1100-\u11ff\uac00-\ud7af"
    "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_HUMP = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_LANGUAGE = re.compile(r"\b([A-Za-z])(\+\+|#)(?![A-Za-z+#])")
# The stemmer turns "deploy" into "deploi" but "deployment" into "deploy". Spelled so, they meet.
_Y_AFTER_VOWEL = re.compile(r"(?<=[aeou])y")
_PLAIN_LETTERS = str.maketrans({"ı": "i", "ł": "l", "ø": "o", "đ": "d", "æ": "ae", "œ": "oe"})


@cache
def _unicode_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Compile the patterns on first use, as they cost more than a search in ASCII."""
    accents = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1-\u05c7\u0640\u064b-\u065f\u0670]")
    indic_marks = "\u0900-\u0963\u0966-\u0dff"
    words = re.compile(f"([{UNSPACED}]+)|((?:[^\\W_{UNSPACED}]|[{indic_marks}])+)")
    return accents, words


def words(text: str) -> list[str]:
    """Return lower-case words, the parts of identifiers, and unspaced scripts in pairs."""
    if "#" in text or "++" in text:
        text = _LANGUAGE.sub(lambda it: it[1] + ("sharp " if it[2] == "#" else "plusplus "), text)
    found: list[str] = []
    if text.isascii():
        for word in _ASCII_WORD.findall(text):
            if word.islower() and word.isalpha():
                found.append(word[:64])
            else:
                found += _parts(word)
        return found
    accents, pattern = _unicode_patterns()
    text = normalised("NFC", accents.sub("", normalised("NFKD", text)))
    for run, word in pattern.findall(text):
        if run:
            # The last character stands alone, so that every character starts some token.
            found += [run[start : start + 2] for start in range(len(run))]
        else:
            found += _parts(word)
    return found


@lru_cache(maxsize=4096)
def _parts(word: str) -> tuple[str, ...]:
    whole = word.casefold().translate(_PLAIN_LETTERS)[:64]
    if word.isascii() and len(word) <= 64 and len(humps := _HUMP.findall(word)) > 1:
        is_hash = sum(hump.isdigit() for hump in humps) > 1
        return (whole,) if is_hash else (whole, *(hump.lower() for hump in humps))
    return (whole,)


def for_stemmer(spaced: str) -> str:
    """Write a "y" after a vowel as "I". Words have no capitals, so it can be undone."""
    return _Y_AFTER_VOWEL.sub("I", spaced) if "y" in spaced else spaced


def from_index(spaced: str) -> list[str]:
    """Split indexed text into words, undoing `for_stemmer`."""
    return spaced.replace("I", "y").split()


def query_terms(question: str) -> list[str]:
    """Return the words worth searching. Stop words count only if there is nothing else."""
    found = list(dict.fromkeys(words(question[: limits.QUERY_CHARS])))
    run_ends = {word[1] for word in found if len(word) == 2 and is_unspaced(word)}
    telling = [word for word in found if word not in STOP_WORDS and word not in run_ends]
    return (telling or found)[: limits.QUERY_TERMS]


def is_unspaced(word: str) -> bool:
    match = None if word.isascii() else _unicode_patterns()[1].match(word)
    return bool(match and match[1])


def beginning(word: str) -> str:
    """Return the prefix that a word's other forms share.

    Only English is stemmed, so words in other scripts lose their last letters.
    """
    if word.isascii() or len(word) < 5:
        return word
    return word[:-2] if len(word) > 5 else word[:-1]
