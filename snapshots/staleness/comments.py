"""Removes comments and docstrings from source code, since they change nothing that it does."""

import re
from pathlib import PurePosixPath

# Every closing mark is optional, so that no match fails and is tried again further on.
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\(?s:.))*+"?', r"'(?:[^'\\\n]|\\.)*+'?"
_TRIPLE = r"\"{3}(?s:.*?)(?:\"{3}|\Z)|'{3}(?s:.*?)(?:'{3}|\Z)"
_TEMPLATE, _CHARACTER = r"`(?:[^`\\]|\\(?s:.))*+`?", r"'\\?\"'"
# In a file that has bare words, an apostrophe inside one opens no string.
_QUOTED = rf"{_DOUBLE}|(?<!\w){_SINGLE}"
# A mark in the middle of a word is part of it, as in `http://`, `$#` or `src/*`.
_HASH, _DASHES = r"(?<!\S)#[^\n]*", r"(?<!\S)--[^\n]*"
_BLOCK = r"(?<![^\s;,(){}])/\*(?s:.*?)(?:\*/|\Z)"
_SLASH = rf"(?<![^\s;,){{}}])//[^\n]*|{_BLOCK}"
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"
_SYNTAX = {
    name: rf"(?P<comment>{comment})|{string}"
    for comment, string, names in (
        (r"#[^\n]*", rf"{_TRIPLE}|{_DOUBLE}|{_SINGLE}|[][(){{}}]", "py pyi"),
        (_HASH, f"{_TRIPLE}|{_QUOTED}", "rb toml sh bash zsh yml yaml ini cfg conf r pl ex exs"),
        (_HASH, _QUOTED, "mk cmake nix ps1 graphql makefile dockerfile justfile gemfile"),
        (rf"{_HASH}|{_SLASH}", _QUOTED, "tf hcl php"),
        (_SLASH, f"{_TEMPLATE}|{_QUOTED}", "js jsx mjs cjs ts tsx mts cts go css scss less jsonc"),
        (_SLASH, f"{_TRIPLE}|{_QUOTED}", "dart gradle groovy proto sol"),
        (_SLASH, f"{_TRIPLE}|{_CHARACTER}|{_DOUBLE}", "java kt kts swift scala cs rs json zig"),
        (_SLASH, f"{_CHARACTER}|{_DOUBLE}", "c h cc cpp cxx hh hpp hxx m mm"),
        (f"{_DASHES}|{_BLOCK}", _QUOTED, "sql lua hs"),
        (_MARKUP, "(?!)", "html htm xml svg md"),
        (f"{_MARKUP}|{_SLASH}", f"{_TEMPLATE}|{_QUOTED}", "vue svelte"),
    )
    for name in names.split()
}
# Comments that a shell, a compiler or a database obeys.
_DIRECTIVE = re.compile(r"#[!\[]|# (?:frozen_string_|syntax=)|//(?:go:| \+build|/ <ref)|/\*[+!]")


def without(path: str, source: str) -> str:
    """Return the source without comments, or unchanged if its language is not known."""
    file = PurePosixPath(path.lower())
    if not (syntax := _SYNTAX.get(file.suffix[1:] or file.name)):
        return source
    is_python, depth = file.suffix in (".py", ".pyi"), 0

    def kept(match: re.Match[str]) -> str:
        nonlocal depth
        found = match[0]
        if match["comment"]:
            return found if _DIRECTIVE.match(found) else " "
        depth = max(depth + (found in ("(", "[", "{")) - (found in (")", "]", "}")), 0)
        return "" if is_python and not depth and _is_docstring(match) else found

    return re.sub(syntax, kept, source)


def _is_docstring(match: re.Match[str]) -> bool:
    """Return whether a triple-quoted string is a statement of its own."""
    if not match[0].startswith(('"""', "'''")):
        return False
    before = match.string[max(match.start() - 200, 0) : match.start()].rstrip(" \t")
    after = match.string[match.end() : match.end() + 200].lstrip(" \t")
    return before[-1:] in "\n" and not before.endswith("\\\n") and after[:1] in "\n#"
