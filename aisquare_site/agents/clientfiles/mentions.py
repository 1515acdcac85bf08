"""Finds and escapes `@path` mentions, by which an instruction file imports another file."""

import os
import re
from collections.abc import Iterator

# What hides a mention from a client, or may: a comment, a fence, HTML, a code span.
# Not markdown-it: a session start runs this, and that import takes 19 ms of CPU time.
_HIDING = re.compile(
    r"<!--.*?(?:-->(?:(?!<!--)[^\n`])*+|\Z)"
    r"|(?P<fence>`{3,}+|~{3,}+).*?(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z)"
    r"|^[ \t>*+\d.)-]*+<(?!!--).*?(?:\n[ \t]*+\n|\Z)"
    r"|(?P<ticks>`++)(?:.*?(?:(?<!`)(?P=ticks)(?!`)|\n[ \t]*+\n|\Z))",
    re.DOTALL | re.MULTILINE,
)
_INDENTED = re.compile(r"^[ >*+\d.)-]{0,20}?(?: {4}|\t).*", re.MULTILINE)
_MENTION = re.compile(r"(?<!\S)@((?:\\ |[^\s\\]){1,500}+)")
_PLAIN_PATH = re.compile(r"[A-Za-z0-9._/-][\w ./-]*+")
# Claude Code passes over a file whose ending it does not know for text.
_TEXT = ("", ".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".py", ".js", ".ts", ".sh")
_WORD = re.compile(r"\S+")
_AT = re.compile(r"(?<!\\)(\\*+)@")
_ADDRESS = re.compile(r"[^@]*[A-Za-z0-9]@[^@]*")


def named_in(text: str) -> Iterator[str]:
    """Yield the paths that a client certainly loads.

    Hooks call this, so it uses no Markdown parser.

    A doubtful path is left out, such as one before punctuation, which some releases take as part of
    it.
    """
    if "@" not in text:
        return
    unindented = _INDENTED.sub(lambda line: line[0].replace("@", "_"), text)
    for path in in_prose(_HIDING.sub("`", unindented)):
        is_text = os.path.splitext(path)[1].lower() in _TEXT
        if is_text and _PLAIN_PATH.fullmatch(path) and not path.endswith("."):
            yield path


def in_prose(words: str) -> Iterator[str]:
    for mention in _MENTION.findall(words):
        yield mention.replace("\\ ", " ").partition("#")[0]


def resolve(mention: str, file: str) -> str | None:
    """Return the real path of the file that a mention names, if it exists."""
    for name in dict.fromkeys([mention, mention.rstrip(".,;:!?)。，：")]):
        if os.path.isfile(path := os.path.join(os.path.dirname(file), name)):
            return os.path.realpath(path)
    return None


def is_inside(real_path: str, real_top: str) -> bool:
    path, top = real_path.replace(os.sep, "/"), real_top.replace(os.sep, "/")
    return path.startswith(top.rstrip("/") + "/") and "/.git/" not in path


def defuse(text: str) -> str:
    """Escape every `@` that could start an import, even in code: clients differ on that."""

    def escaped(word: re.Match[str]) -> str:
        if "@" not in word[0] or _ADDRESS.fullmatch(word[0]):
            return word[0]
        return _AT.sub(lambda at: at[1] + "\\" * (1 - len(at[1]) % 2) + "@", word[0])

    return _WORD.sub(escaped, text) if "@" in text else text
