"""Guessing the code page of text that is not Unicode."""

import re

_SAMPLE = 64 * 1024
_PUNCTUATION = "\xa0\xad€£¥¢©®™°±²³µ·×÷½¼¾§¶«»‹›‘’‚“”„–—…•¿¡ªº´†‰"
# Statistics cannot tell the Latin code pages apart in a few words, but one language's letters can.
_ALPHABETS = (
    ("cp1252", "àâæçéèêëîïôœùûüÿ"),
    ("cp1252", "äöüßé"),
    ("cp1252", "áéíñóúü"),
    ("cp1252", "áàâãçéêíóôõú"),
    ("cp1252", "àèéìòóù"),
    ("cp1252", "åäæöøé"),
    ("cp1250", "ąćęłńóśźż"),
    ("cp1250", "áäčďéěíĺľňóôřšťúůýž"),
    ("cp1250", "áéíóöőúüű"),
    ("cp1254", "âçğıİîöşûü"),
    ("cp1252", "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿœšžß"),
)
# Left to choose among all it knows, the detector picks code pages that nobody saves text in.
_LEGACY_ENCODINGS = [
    *(f"cp{page}" for page in (*range(1250, 1259), 850, 866, 874, 932, 949)),
    *("big5", "euc_jp", "gb18030", "iso8859_2", "koi8_r"),
]


def guess(data: bytes) -> str:
    return _latin_encoding(data) or _detected_encoding(data)


def _lines_beyond_ascii(data: bytes) -> bytes:
    return b"\n".join(line for line in data.splitlines() if not line.isascii())


def _latin_encoding(data: bytes) -> str | None:
    sample = _lines_beyond_ascii(data)[:_SAMPLE]
    # Other scripts have whole words beyond ASCII; Latin ones have an accent here and there.
    in_runs = sum(map(len, re.findall(rb"[\xa1-\xff]{4,}", sample)))
    if in_runs > len(re.findall(rb"[\x80-\xff]", sample)) / 2:
        return None
    for encoding, alphabet in _ALPHABETS:
        text = sample.decode(encoding, "replace")
        beyond_ascii = {character for character in text if not character.isascii()}
        # Polish letters read as symbols in the middle of Western words.
        misread = re.search(r"[a-z][³¿¥£][a-z]|[a-z][¿¥£]", text)
        if beyond_ascii <= set(alphabet + alphabet.upper() + _PUNCTUATION) and not misread:
            return encoding
    return None


def _detected_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(_lines_beyond_ascii(data), cp_isolation=_LEGACY_ENCODINGS).best()
    return best.encoding if best else "cp1252"
