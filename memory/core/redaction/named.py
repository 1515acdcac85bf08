"""Finds secrets by their names: in an assignment, in a call or, for a key, in a sentence."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial

from memory.core.redaction.spans import Finder, Span, compiled, folded_ascii, matches, positions
from memory.core.redaction.values import (
    CODE,
    HASH_OR_UUID,
    is_literal,
    is_mixed,
    is_name,
    is_odd,
    is_random,
    is_strong,
)

_Judge = Callable[[re.Match[str], re.Match[str]], str | None]
_Search = tuple[str, _Judge]
_NAME_PARTS = ("pass", "pw", "secret", "token", "key", "cred", "auth", "sig", "_pat")
_OF_KEYS_ONLY = ("auth", "sig", "_pat")
_QUALIFIER = r"(?:[_.-]?(?:\d+|base|data|value|prod|production|dev|test|staging|old|new|b64))?"
_END_OF_A_NAME = rf"(?:wor[dt]|wd|phrase|code|[ds]|entials?|nature)?{_QUALIFIER}(?![\w-]|\.\w)"
_END_OF_A_NAME += (
    r"""(?P<signed>(?=[\]\[\d*)\\ \t]{0,60}+(?:[:=,(>|?!"'`]|\s{0,40}+value|or |string|as )))?"""
)
_IN_NAMES = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
# How far before a key a sentence may name it.
_REACH_CHARS = 80
_SHORT_CHARS = 3_000
_NAME = r"(?P<name>[\w.-]++)"
_VALUE = (
    r"""(?:[bru]?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\]))++)(?P=quote)"""
    r"""|(?:\\?["'])?(?P<bare>(?:[^\s"'`\\&,;<]++|<(?!/)|\\(?![nrt"'\s])"""
    r"""|[&,;](?![\w.-]{1,40}=|[\w ]{1,20}=|["'\s]|$))++))"""
)
_READING_ENV = r"""(?:(?<=env\(["'])|(?<=environ\.get\(["'])|(?<=environ\.setdefault\(["']))"""
# Pairs of cues and a pattern for a secret's name and what stands between it and its value.
_ASSIGNMENTS = (
    (
        ("=", ":"),
        _NAME + r"""(?:\\?["'`])?(?:\[\d{0,4})?\]?\*{0,2}[ \t]*+"""
        r"(?:(?::[ ]?[\w&|\[\] ]{1,24}?|string|[Aa]s String)(?= = ) )?"
        r"(?P<sign>:=|\?=|=>|=(?!=)|(?<=[A-Z]):-|:(?!:))(?:\*\*(?= ))?[ \t]*+",
    ),
    (("--",), rf"(?=--){_NAME}(?P<sign>[ \t]++)(?!-)"),
    (("env ", "aws_", "_authtoken"), rf"(?:(?<=ENV |set )|(?<=setenv )){_NAME}(?P<sign> )(?!=)"),
    (("</",), rf"(?<=<){_NAME}(?P<sign>>)(?=[^<\s]++</)"),
    (("value",), _NAME + r"""["']?,?\s{1,40}["']?value["']?(?P<sign>[:=]) ?"""),
    (("variable",), rf"""(?<=variable "){_NAME}" \{{[^{{}}]{{0,50}}?default {{1,9}}(?P<sign>=) """),
    (("env",), _READING_ENV + rf"""{_NAME}["'](?P<sign>,) ?(?:default=)?(?=["'])"""),
)
# The same, for forms that are only sometimes an assignment. A quote follows each.
_PAIRINGS = (
    (
        ("',", '",'),
        rf"""(?:(?<=\(["'])|(?<=\(\s["']|\(["']\#)){_NAME}["'](?P<sign>,)\s{{0,9}}+(?=["'])""",
    ),
    (("('", '("'), rf"""{_NAME}(?P<sign>\()(?=["'][^\n"']++["']\))"""),
    (
        (" '", ' "', "||", "??", "==", " or"),
        rf"""{_NAME}["']?[)\]]?(?P<sign> (?:\|\||\?\?|or|[=!]==?) |[ \t]++)(?=["'])""",
    ),
)
_SIGNS = [cue for cues, _ in (*_ASSIGNMENTS, *_PAIRINGS) for cue in cues]
_SETTER = r"(?i)(?:\b|_)(?:define|put|set|add|with)\w{0,20}$"
# What follows `--password` in a sentence about the flag.
_TALK = r"flag|option|argument|parameter|switch|instead|should|.{,5}|.*(?:ed|ly|ing|[^s]s)"
_SPOKEN_NAMES = ("secret", "token", "key")
_PROSE = (
    r"(?i)\b(?:secret|token|(?:api|access|secret)[ _-]?key)"
    r"(?: (?:for|of|on|to)(?: [\w.@-]{1,40}+){1,4}?(?= (?:is|was|to)\b))?"
    r"(?: (?:is|was|to)(?: now)?:? |:? )[\"'`]?(?P<secret>[\w+/=.~-]{15,}[\w+/=~-])(?![(\[<])"
)
_SECRET_NAME = (
    r"(?:(?P<password>pass(?:wor[dt]|wd|phrase|code)|(?:^|_)pwd?"
    r"|(?:db|mysql|pg|redis|smtp|mail|admin|root|user|ssh|ftp|store|key|proxy|auth|require)_?pass)"
    r"|(?P<secret>secret|credentials?|(?:api|secret|access|private|auth|signing|encryption|master"
    r"|license|account|client|app|role|subscription)_?key)|(?P<token>token)"
    r"|(?P<maybe>(?:^|_)(?:key|pass|auth|sig|signature|pat|creds)))"
    rf"{_QUALIFIER}$"
)


def parts_in(lower: str) -> list[str]:
    """Return the parts of secrets' names, such as "pass" or "key", that the text holds."""
    return list(filter(lower.__contains__, _NAME_PARTS))


def finders(lower: str, names: list[str], long_words: Collection[int]) -> Iterator[Finder]:
    """Yield the searches worth running. `long_words` are the offsets of possible keys."""
    if not long_words and not (names := [name for name in names if name not in _OF_KEYS_ONLY]):
        return
    nearby = lower
    if len(lower) < _SHORT_CHARS:
        nearby = " ".join([_near(lower, start) for start in positions(lower, names)])
    if signs := set(filter(nearby.__contains__, _SIGNS)):
        judges = ((_ASSIGNMENTS, _kind_of_assignment), (_PAIRINGS, _kind_of_pairing))
        searches: list[_Search] = [
            (pattern, judge)
            for forms, judge in judges
            for cues, pattern in forms
            if not signs.isdisjoint(cues)
        ]
        yield partial(_named_values, names, searches)
    if spoken := [name for name in _SPOKEN_NAMES if name in names]:
        before = " ".join([lower[max(start - _REACH_CHARS, 0) : start] for start in long_words])
        if any(map(before.__contains__, spoken)):
            yield partial(matches, "secret", _PROSE, _is_key)


def _near(lower: str, start: int) -> str:
    """Return the word at `start`, with the neighbours that could make it an assignment."""
    before = lower[max(start - 40, 0) : start].rsplit(" ", 2)[-2:]
    first, *others = lower[start : start + 99].split(None, 2)
    return f"{' '.join(before)} {first} {''.join(others[:1])}"


def _named_values(parts: list[str], searches: list[_Search], text: str) -> Iterator[Span]:
    """Yield the value after each name, where a pattern fits and its judge gives a kind."""
    done = 0
    for start in sorted(set(_starts_of_names(parts, text))):
        for pattern, judge in searches if start >= done else ():
            if not (name := compiled(pattern).match(text, start)):
                continue
            # A value that is kept gets scanned again, so only its start is judged.
            value = compiled(_VALUE).match(text, name.end(), name.end() + 200)
            if value and (kind := judge(name, value)) and is_literal(_content(value)):
                value = compiled(_VALUE).match(text, name.end()) or value
                first = value.start("quoted" if value["quoted"] else "bare")
                yield first, (done := first + len(_content(value))), kind
                break


def _starts_of_names(parts: list[str], text: str) -> Iterator[int]:
    """Yield the offsets of names that end like a secret's and that a value may follow."""
    lower = folded_ascii(text)
    for part in parts:
        for found in compiled(part + _END_OF_A_NAME).finditer(lower):
            before = lower[max(found.start() - 200, 0) : found.start()]
            start = found.start() - len(before) + len(before.rstrip(_IN_NAMES))
            if found["signed"] is not None or _follows_a_command(lower, start):
                yield start


def _follows_a_command(lower: str, start: int) -> bool:
    """Return whether a space alone may assign here: after a flag, `ENV` or `set`."""
    return lower.startswith("--", start) or lower.endswith(("env ", "set "), 0, start)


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
        is_set = in_environment and words.endswith("_pass")
        if is_set or (words.endswith("pass") and value["quoted"] and is_strong(content)):
            return "password"
        is_id = not name["name"].isupper() and compiled(HASH_OR_UUID).search(content)
        is_key = compiled(r"[\w+/=%-]{20,}").fullmatch(content) and is_random(content)
        return "secret" if is_key and not is_id else None
    if len(content) < 4:
        return None
    if value["bare"] and compiled(CODE).match(content):
        is_text = is_mixed(content) or compiled(r"[a-z_]+").fullmatch(content)
        return kind if in_environment and is_text else None
    if not in_environment and _is_identifier(name, value, words):
        return None
    if " " in content:
        is_message = compiled(r"(?i)^[ ,+]|pass|secret|token|key|must|enter|required|\.$").search
        return kind if kind != "token" and not is_message(content) else None
    if kind == "token" and not in_environment:
        is_long = is_random(content) or compiled(r"[a-z]{20}").match(content)
        return kind if is_long or (len(content) >= 6 and is_mixed(content)) else None
    if value["quoted"] or in_environment or not compiled(r"[A-Za-z]+|[^!-~]+").fullmatch(content):
        return kind if content.isascii() or is_mixed(content) or value["quoted"] else None
    return kind if is_random(content) or _is_lone_word(name, value) else None


def _is_identifier(name: re.Match[str], value: re.Match[str], words: str) -> bool:
    """Return whether the value is a variable, or names a token that is no credential."""
    content, before = _content(value), name.string[max(name.start() - 10, 0) : name.start()]
    if value["bare"] and name["sign"] == "=" and not name[0].endswith(name["name"] + "="):
        is_declared = before.endswith(("const ", "let ", "var ", "val ", "String ", "string "))
        if is_declared or (is_name(content) and name.string.startswith(";", value.end())):
            return not is_random(content)
    is_credential = compiled(r"api|auth|access|refresh|bearer|bot|admin|secret|pass").search
    if is_credential(f"{before} {words} {content}".lower()) or not is_name(content):
        return False
    has_parts = compiled(r"[A-Za-z\d][_.-](?:[A-Za-z]|\d{1,4}$)|[a-z\d][A-Z]").search(content)
    return "token" in words and bool(has_parts) and not name["name"].isupper()


def _kind_of_pairing(name: re.Match[str], value: re.Match[str]) -> str | None:
    """Return the kind of secret in a pair such as `put("password", "…")`, if any.

    This is stricter than for an assignment, since the second text could be a label or another name.
    """
    if not (kind := _kind_of_assignment(name, value)):
        return None
    content, sign = _content(value), name["sign"]
    before = name.string[max(name.start() - 30, 0) : name.start()]
    is_set = compiled(_SETTER).search(
        name["name"][-30:] if sign == "(" else before.rstrip("( \"'#")
    )
    if compiled(r"(?i)pass|pw|secret|token|key").search(content) and is_name(content):
        return None
    if is_set and kind == "password" and " " not in content:
        return kind
    is_sure = kind == "password" or is_set
    return kind if " " not in content and (is_odd if is_sure else is_random)(content) else None


def _is_lone_word(name: re.Match[str], value: re.Match[str]) -> bool:
    """Return whether an unquoted word is a setting's value, not a variable or prose."""
    word, after = _content(value), value.string[value.end() : value.end() + 2]
    if word.lower() in name["name"].lower() or compiled(r"[a-z][A-Z]").search(word):
        return False
    if name["name"].startswith("--") and name["sign"].isspace():
        return not compiled(_TALK).fullmatch(word)
    if name[0].endswith(name["name"] + "="):
        return word == value["bare"] and not after.startswith(",")
    return word == value["bare"] and (after[:1] in "\r\n" or after in (" #", "</"))


def _is_key(value: str) -> bool:
    return is_literal(value) and is_random(value) and not compiled(CODE).match(value)
