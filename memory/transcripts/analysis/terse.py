"""Rewrites a correction without a verb, such as "nope, pnpm", as an order such as "use pnpm"."""

import re

from memory.language import choices
from memory.language.claims import stem

# A bare word is a choice only if it is known as one: "no, blue" is about the thing at hand.
_ALSO_NAMES = frozenset(
    """python3 python rg ripgrep grep fd ruff mypy pyright eslint deno cargo cmake bazel tox nox
    pathlib typescript tailwind zod axios lodash snake_case kebab-case""".split()  # noqa: SIM905
)
# These are rivals in a rule, and by themselves are answers about the moment.
_PLAIN_WORDS = frozenset(
    "main master trunk local single double merge rebase squash rest black".split()  # noqa: SIM905
)
_BARE = re.compile(
    r"(?:it'?s |it is |(?:it|that) should be )?(?P<name>\S+(?: quotes)?)(?: here| now)?"
    r"(?P<rest> not \S+)?",
    re.IGNORECASE,
)
_BY_MEANS = re.compile(
    r"(?:run|do|install|build|test) (?:it|them|that) (?:with|via|using) (?=\S+(?: \S+)?$)", re.I
)


def spelled_out(clause: str) -> str:
    if means := _BY_MEANS.match(clause):
        return f"use {clause[means.end() :]}"
    bare = _BARE.fullmatch(clause)
    return f"use {bare['name']}{bare['rest'] or ''}" if bare and is_name(bare["name"]) else clause


def is_name(words: str) -> bool:
    """Return whether the words name a known tool or style."""
    name = words.lower().strip("`")
    if name in ("single quotes", "double quotes") or name in _ALSO_NAMES:
        return True
    return name not in _PLAIN_WORDS and stem(name) in choices.NAMES
