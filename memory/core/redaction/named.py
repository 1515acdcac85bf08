"""Values that their name gives away, in an assignment or in a sentence."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise

from memory.core.redaction.spans import Finder, Span, compiled
from memory.core.redaction.values import HASH_OR_UUID, is_literal, is_mixed, is_random

_Stretches = Callable[[str], list[tuple[int, int]]]
_CODE = (
    r"[&*@!(\[]*[A-Za-z_][A-Za-z_]*\d{0,3}(?:(?:\??\.|::|->|/)[A-Za-z_]\w*)*+"
    r"[(\[<]|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,2})+[!(]?$"
    r"|[&*@:]?_*[A-Za-z]+(?:_[A-Za-z]+)+$"
)
_NAME_PARTS = ("pass", "pw", "secret", "token", "key", "credential", "auth", "sig")
_NAME_CUES = [part.encode() for part in (*_NAME_PARTS, "identified")]
# A name and its sign share a line, but for the `value:` that may start the next.
_PAST_THE_LINE = 64
FEW_WORDS = 500
_NAME = rf"(?P<name>(?<![\w.-])(?=[\w.-]*?(?i:{'|'.join(_NAME_PARTS)}))[\w.-]++)"
_VALUE = (
    r"""(?:[bru]?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\]))++)(?P=quote)"""
    r"""|(?:\\?["'])?(?P<bare>(?:[^\s"'`\\&,;<]++|<(?!/)|\\(?![nrt"'\s])"""
    r"""|[&,;](?![\w.-]{1,40}=|[\w ]{1,20}=|["'\s]|$))++))"""
)
# Cues, and what stands between a secret's name and its value.
_ASSIGNMENTS = (
    (
        ("=", ":"),
        _NAME + r"""(?:\\?["'`])?\]?\*{0,2}[ \t]*+(?::[ ]?[\w&|\[\] ]{1,24}?(?= = ) )?"""
        r"(?P<sign>:=|\?=|=>|=(?!=)|:(?!:))(?:\*\*(?= ))?[ \t]*+",
    ),
    (("--",), rf"(?=--){_NAME}(?P<sign>[ \t]++)(?!-)"),
    (("env ", "aws_", "_authtoken"), rf"(?:ENV|setenv|set) {_NAME}(?P<sign> )(?!=)"),
    (("</",), rf"<{_NAME}(?P<sign>>)(?=[^<\s]++</)"),
    (("value",), _NAME + r"""["']?,?\s{1,40}["']?value["']?(?P<sign>[:=]) ?"""),
    (("env",), rf"""(?:env|environ\.\w+)\(["']{_NAME}["'](?P<sign>,) ?(?:default=)?(?=["'])"""),
)
# What follows `--password` in a sentence about the flag.
_TALK = r"flag|option|argument|parameter|switch|instead|should|.{,5}|.*(?:ed|ly|ing|[^s]s)"
_SPOKEN_NAMES = ("password", "passphrase", "passcode", "secret", "token", "key", "identified")
_VERBS = ("is", "was", "to", "by", "now")
_PROSE = (
    r"(?i)\b(?P<name>pass(?:word|phrase|code)|secret|token|(?:api|access|secret)[ _-]?key"
    r"|identified(?= by))(?: (?:for|of|on|to)(?: [\w.@-]{1,40}+){1,4}?(?= (?:is|was|to)\b))?"
    r"(?P<sign> (?:is|was|to|by)(?: now)?:? |:? )"
)
_SECRET_NAME = (
    r"(?:(?P<password>pass(?:word|wd|phrase)|(?:_pwd|_pw|^_?pwd)"
    r"|(?:db|mysql|pg|redis|smtp|mail|admin|root|user|ssh|ftp|store|key|proxy|auth)_?pass)"
    r"|(?P<secret>secret|credentials?|(?:api|secret|access|private|auth|signing|encryption|master"
    r"|license|account|client|app|role|subscription)_?key)|(?P<token>token)"
    r"|(?P<maybe>(?:^|_)(?:key|pass|auth|sig|signature)))"
    r"(?:_?(?:\d+|base|data|value|prod|production|dev|test|staging|old|new|b64))?$"
)


def finders(lower: str, words: list[str]) -> Iterator[Finder]:
    """`words` are those of `lower`, split at most `FEW_WORDS` times."""
    has, is_short = lower.__contains__, len(words) < FEW_WORDS
    names, is_spoken = list(filter(has, _NAME_PARTS)), any(map(has, _SPOKEN_NAMES))
    stretches = cache(_stretches_with_names) if names or is_spoken else _stretches_with_names
    if names:
        nearby = _around(names, words) if is_short else lower
        for cues, pattern in _ASSIGNMENTS:
            if any(cue in nearby for cue in cues):
                yield partial(_named_values, pattern, _kind_of_assignment, stretches)
    if is_spoken and (not is_short or _may_tell_a_secret(words)):
        yield partial(_told_in_prose, lower, stretches)


def _around(names: list[str], words: list[str]) -> str:
    """The words that hold one of `names`, with the neighbours that could make an assignment."""
    found = [index for name in names for index, word in enumerate(words) if name in word]
    return " ".join(" ".join(words[max(index - 1, 0) : index + 2]) for index in found)


def _named_values(
    pattern: str,
    judge: Callable[[re.Match[str], re.Match[str]], str | None],
    stretches: _Stretches,
    text: str,
) -> Iterator[Span]:
    """The values after each match of `pattern` to which `judge` gives a kind."""
    position = 0
    for first, last in stretches(text):
        while name := compiled(pattern).search(text, max(position, first), last):
            position = name.end()
            # A value that is kept gets scanned again, so only its start is judged.
            value = compiled(_VALUE).match(text, position, position + 200)
            if not value or not is_literal(_content(value)) or not (kind := judge(name, value)):
                continue
            value = compiled(_VALUE).match(text, position) or value
            start = value.start("quoted" if value["quoted"] else "bare")
            position = start + len(_content(value))
            yield start, position, kind


def _stretches_with_names(text: str) -> list[tuple[int, int]]:
    """The lines that may name a secret, and a little more. Searching the others takes long."""
    # One byte for each character, which keeps the offsets.
    lower = text.encode("ascii", "replace").lower()
    lines = []
    for cue in _NAME_CUES:
        end = 0
        while (found := lower.find(cue, end)) >= 0:
            end = lower.find(b"\n", found) + 1 or len(lower)
            lines.append((lower.rfind(b"\n", 0, found) + 1, end + _PAST_THE_LINE))
    stretches: list[tuple[int, int]] = []
    for start, end in sorted(lines):
        joins = stretches and start <= stretches[-1][1]
        stretches.append((stretches.pop()[0] if joins else start, end))
    return stretches


def _told_in_prose(lower: str, stretches: _Stretches, text: str) -> Iterator[Span]:
    """In a long text the search is quicker than the check of its words, so it goes first."""
    spans = list(_named_values(_PROSE, _kind_in_prose, stretches, text))
    if spans and _may_tell_a_secret(lower.split()):
        yield from spans


def _content(value: re.Match[str]) -> str:
    written = value["quoted"] or value["bare"]
    return written if value["quoted"] or written.endswith("...") else written.rstrip(".,;:)]}>")


def _kind_of_assignment(name: re.Match[str], value: re.Match[str]) -> str | None:
    words = compiled(r"(?<=[a-z])(?=[A-Z])|[.-]").sub("_", name["name"][-60:]).lower()
    found = compiled(_SECRET_NAME).search(words)
    if not found or compiled(r"public|publishable|cache|page|idempotency").search(words):
        return None
    kind, content = found.lastgroup, _content(value)
    in_environment = name["name"].isupper() and name[0].endswith(name["name"] + "=")
    if kind == "maybe":
        if in_environment and words.endswith("_pass"):
            return "password"
        is_id = not name["name"].isupper() and compiled(HASH_OR_UUID).search(content)
        is_key = compiled(r"[\w+/=%-]{20,}").fullmatch(content) and is_random(content)
        return "secret" if is_key and not is_id else None
    if len(content) < 4:
        return None
    if value["bare"] and compiled(_CODE).match(content):
        is_text = is_mixed(content) or compiled(r"[a-z_]+").fullmatch(content)
        return kind if in_environment and is_text else None
    if " " in content:
        is_message = compiled(r"(?i)^[ ,+]|pass|secret|token|key|must|enter|required|\.$").search
        return kind if kind != "token" and not is_message(content) else None
    if kind == "token" and not in_environment:
        is_odd = is_random(content) or compiled(r"[a-z]{20}").match(content)
        return kind if is_odd or (len(content) >= 6 and is_mixed(content)) else None
    if value["quoted"] or in_environment or not compiled(r"[A-Za-z]+|[^!-~]+").fullmatch(content):
        return kind if content.isascii() or is_mixed(content) or value["quoted"] else None
    return kind if is_random(content) or _is_lone_word(name, value) else None


def _is_lone_word(name: re.Match[str], value: re.Match[str]) -> bool:
    """Whether an unquoted word is a setting's value, and not a variable or part of a sentence."""
    word, after = _content(value), value.string[value.end() : value.end() + 2]
    if word.lower() in name["name"].lower() or compiled(r"[a-z][A-Z]").search(word):
        return False
    if name["name"].startswith("--") and name["sign"].isspace():
        return not compiled(_TALK).fullmatch(word)
    if name[0].endswith(name["name"] + "="):
        return word == value["bare"] and not after.startswith(",")
    return word == value["bare"] and (after[:1] in "\r\n" or after in (" #", "</"))


def _kind_in_prose(name: re.Match[str], value: re.Match[str]) -> str | None:
    content = _content(value)
    if value["bare"] and compiled(_CODE).match(content):
        return None
    if not name["name"].lower().startswith(("pass", "identified")):
        is_key = compiled(r"[\w+/=.~-]{16,}").fullmatch(content) and is_random(content)
        return "secret" if is_key else None
    has_verb = len(name["sign"]) > 2
    if value["quoted"] and value["quote"] != "`" and (has_verb or name["name"].isupper()):
        return "password"
    is_odd = is_mixed(content) or is_random(content) or (has_verb and content.isdigit())
    return "password" if len(content) >= 6 and " " not in content and is_odd else None


def _may_tell_a_secret(words: list[str]) -> bool:
    """Whether something other than a plain word stands where prose would give a secret."""
    for index, word in enumerate(words):
        if word.rstrip(":").endswith(_SPOKEN_NAMES):
            for before, after in pairwise(words[index : index + 9]):
                is_plain = after.rstrip(".,:;?!").replace("n't", "").isalpha() and len(after) < 12
                if not is_plain and before.rstrip(":") in (word.rstrip(":"), *_VERBS):
                    return True
    return False
