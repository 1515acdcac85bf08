"""Finds passwords that are told in a sentence, in the languages listed here."""

from collections.abc import Callable, Iterator
from functools import partial

from memory.core.redaction.spans import Finder, Span, compiled, folded, positions
from memory.core.redaction.values import CODE, is_literal, is_odd, is_strong

# Takes a name as written, the text, and the start and end of the rest of that sentence.
_Find = Callable[[str, str, int, int], Iterator[tuple[int, int]]]
_ENGLISH = ("password", "passphrase", "passcode", "passwd")
# Each is looked for only in a text that has "pass".
_WITH_PASS = (*_ENGLISH, "passwort", "passord", "mot de passe", "palavra-passe", "pass")
_IN_ASCII = ("kennwort", "wachtwoord", "senha")
_BEYOND_ASCII = (
    *("密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "비번", "รหัสผ่าน", "mật khẩu"),
    *("парол", "contraseña", "hasło", "lösenord", "şifre", "jelszó", "पासवर्ड", "סיסמ", "المرور"),
)
# In UTF-8, all but the bytes that start a letter beyond ASCII.
_NO_LETTERS = bytes([*range(0xC3), 0xE2, *range(0xEF, 0x100)])
# Words for logging in, each after the part of a secret's name that it contains, if any.
_LOGINS = (("", "login"), ("", "log in"), ("sig", "sign in"), ("cred", "cred"))
# These two are also a verb and a part of many names.
_SHORT = ("pw", "pass")
# How far from its name a password is looked for.
_REACH_CHARS, _REACH_WORDS = 120, 10

_SENTENCE = r"(?:[^\n.!?。]|[.!?](?![ \n]))*+[.!?]?(?:(?<=:)\r?\n\s{0,9}\S++(?=\r?\n|$))?"
_WORD = (
    r"""(?<![!-~])(?P<quote>["'`])(?P<quoted>(?:(?!(?P=quote))[^\n])++)(?P=quote)"""
    r"""|(?P<bare>[!-~]++)"""
)
# What leads straight to the password: perhaps what it is for, and then a verb or a sign.
_TELLS = (
    r"(?: (?:for|of|on|to|at|für|vo[nm]|zu[mr]?|d[aeou]|del|pour|para|per|voor|van)"
    r"(?: [^\s:]{1,40}+){1,4}?"
    r"|(?: (?:is|has|been|should|will|now|set|changed|reset)){1,3}?|[^!-~]{0,30}?)"
    r"(?: (?:is|was|be|to|now|still|just|ist|lautet|war|est|es|é|è|är|er|on|là|это|adalah|-)"
    r"|'s|\*{0,2} ?(?:[:=：—–→是为為は는은]|->))[\s:：*「“«]{0,9}"
)
_ABOUT = r"(?: (?:for|of|on|to)(?: [\w.@-]{1,40}+){1,4}?)?"
_TOLD_PLAINLY = rf"{_ABOUT} (?:is|was)(?: now| still| just)?:? "
# Words that describe a password, as in "the password is wrong", and so are not one.
_PREDICATE = (
    r"[a-z-]*(?:ed|ing|ly|ble|ive|al|ic|ous|ful|less|[ae]nt|[aeo]ry|ete|where|thing|self|own|ten)"
    r"|(?:short|long|weak|strong|simple?|easi|hard|bad|bett|safe?|old|new|small|larg|bigg)(?:er)?"
    r"|(?:in|un)?(?:correct|secure|valid|safe|clear|set|sent|kept|lost|read|right|fine|good|known)"
    r"|okay|blank|stale|there|gone|done|same|private|plain|plaintext|cleartext|random|unique|easy"
    r"|fake|temp|common|complex|enough|broken|stolen|chosen|given|taken|unicode|ascii|utf|never"
    r"|mine|yours|theirs|ours|below|above|inside|next|last|first|that|this|what|which|then|also"
    r"|bogus|garbage|junk|worse|best|worst|hash|bcrypt|scrypt|input|output|left|built|held|found"
)
_PAIR = (
    r"(?<![!-~])[\"'`(]?(?P<user>[\w.@+-]{2,64}+)[\"'`]?(?P<sign> ?[/:] ?| and | with |, )"
    r"[\"'`]?(?P<secret>[!#-&(-_a-~]{6,64}+)"
)
_USERS = r"(?i)admin\w*|root|test\w*|demo|guest|user\d*|sa|postgres|[^@]*+@.*"


def names_in(text: str, lower: str, parts: list[str], *, is_odd: bool) -> list[str]:
    """Return the words for "password" that the text holds. Without `is_odd`, only English."""
    has = lower.__contains__
    names = list(filter(has, _WITH_PASS)) if "pass" in parts else []
    if is_odd:
        if "pw" in parts:
            names.append("pw")
        names += filter(has, _IN_ASCII)
        # Arrows, dashes and emoji are no sign of another language.
        if not text.isascii() and text.encode("utf-8", "replace").translate(None, _NO_LETTERS):
            names += filter(folded(text).__contains__, _BEYOND_ASCII)
    return names


def finders(lower: str, parts: list[str], names: list[str], *, is_odd: bool) -> Iterator[Finder]:
    told = [name for name in names if name not in _SHORT or _is_noun(name, lower)]
    if told:
        yield partial(_after, told, _told)
    logins = [cue for part, cue in _LOGINS if not part or part in parts] if is_odd else ()
    if paired := told + [cue for cue in logins if _may_give_a_pair(cue, lower)]:
        yield partial(_after, paired, _paired)


def _is_noun(name: str, lower: str) -> bool:
    return any(f"{name}{after}" in lower for after in (" is ", ":", " ist ")) or " pw " in lower


def _may_give_a_pair(cue: str, lower: str) -> bool:
    """Return whether something other than a plain word closely follows the cue."""
    return any(
        len(word) > 5 and not word.strip(".,:;?!\"'`()").isalpha()
        for start in positions(lower, [cue])
        for word in lower[start : start + _REACH_CHARS].split()[1:_REACH_WORDS]
    )


def _after(names: list[str], find: _Find, text: str) -> Iterator[Span]:
    """Yield what `find` finds in the rest of each sentence that holds one of `names`."""
    lower, done, spans = folded(text), 0, set[tuple[int, int]]()
    for name in names:
        for start in positions(lower, [name]):
            first = _end_of_name(name, lower, start)
            if first and (sentence := compiled(_SENTENCE).match(text, first, first + _REACH_CHARS)):
                spans.update(find(text[start:first], text, first, sentence.end()))
    for start, end in sorted(spans):
        if start >= done:
            yield start, (done := end), "password"


def _end_of_name(name: str, lower: str, start: int) -> int | None:
    """Return where the name ends, or None if it is part of another, as in `password_hash`."""
    end = start + len(name)
    if name in _SHORT:
        is_whole = not lower[start - 1 : start].isalnum()
        found = compiled(r"d?(?= ist? |:)|(?<=pw)(?= )").match(lower, end) if is_whole else None
    elif name == "cred":
        found = compiled(r"(?:s|entials?)(?=:? )").match(lower, end)
    elif name.isascii():
        found = compiled(r"(?:s|e?t)?(?=[\s:*]|, |'s |[^ -~]|\)[ :]|=)").match(lower, end)
        # A file, such as /etc/passwd.
        found = None if lower[start - 1 : start] == "/" and name == "passwd" else found
    else:
        return end
    return found.end() if found else None


def _told(name: str, text: str, first: int, last: int) -> Iterator[tuple[int, int]]:
    words = compiled(_WORD).finditer(text, first, last)
    for _, word in zip(range(_REACH_WORDS), words, strict=False):
        between = text[first : word.start()]
        if word["quoted"]:
            start, end = word.span("quoted")
        else:
            start, end = _trimmed(text, word.start())
            between = text[first:start]
        value = text[start:end]
        if value and _is_told(name, between, value, word["quote"], text[end : end + 2]):
            yield start, end
            return


def _is_told(name: str, between: str, value: str, quote: str | None, after: str) -> bool:
    """Return whether the sentence gives `value` as a password.

    `between` is the text from the name to the value, and `after` follows the value.
    """
    is_english = name.lower().startswith((*_ENGLISH, "pass", "pw")) and "ort" not in name
    # An assignment to an English name is judged as code.
    if not is_literal(value) or (is_english and "=" in between):
        return False
    is_next = not between.strip(" \t*`")
    is_plain = name.lower() in _ENGLISH and bool(compiled(_TOLD_PLAINLY).fullmatch(between))
    is_sql = is_next and name.isupper()
    if quote in ('"', "'") and (is_sql or is_plain or between == " to "):
        return True
    if " " in value or compiled(CODE).match(value):
        return False
    if is_next or compiled(_TELLS).fullmatch(between):
        is_number = not is_next and name.lower() != "pass" and len(value) >= 6 and value.isdigit()
        if is_number or is_odd(value):
            return True
    if is_plain and (quote or not after.strip(".!\r\n") or after in (". ", "! ")):
        return _is_lone_word(value) or is_strong(value)
    return is_strong(value)


def _is_lone_word(value: str) -> bool:
    """Return whether the word after "the password is" is a password, not a description."""
    if compiled(r"[A-Za-z]{3,}+(?:-[A-Za-z]{3,}+){2,}").fullmatch(value):
        return not value.endswith(("ed", "ing"))
    is_word = compiled(r"[A-Za-z]{5,40}").fullmatch(value)
    return bool(is_word) and not compiled(_PREDICATE).fullmatch(value.lower())


def _paired(name: str, text: str, first: int, last: int) -> Iterator[tuple[int, int]]:
    """Yield the second half of each pair such as `admin / hunter2`."""
    position = first
    while pair := compiled(_PAIR).search(text, position, last):
        position = pair.end("user")
        start, end = _trimmed(text, pair.start("secret"))
        value, sign = text[start:end], pair["sign"]
        is_sure = sign == " / " or compiled(_USERS).fullmatch(pair["user"])
        is_pair = sign.strip() in "/:" or text.endswith((" as ", " with "), 0, pair.start())
        is_odd_enough = is_odd if is_sure else is_strong
        if (
            is_pair
            and is_literal(value)
            and not compiled(CODE).match(value)
            and is_odd_enough(value)
        ):
            yield start, end


def _trimmed(text: str, start: int) -> tuple[int, int]:
    """Return the span of the word at `start`, without the sentence's punctuation."""
    found = compiled(r"(?:[:=(]|\*\*)*+((?:(?![\"'`\\]|</)[!-~]){0,1024}+)").match(text, start)
    assert found
    word = found[1] if found[1].endswith("...") else found[1].rstrip(".,;:?)]}>").removesuffix("**")
    return found.start(1), found.start(1) + len(word)
