"""Finds the definitions in a source file, and the headings in a Markdown one."""

from functools import cache
from importlib.util import find_spec

from snapshots.symbols import markdown, syntax
from snapshots.symbols.languages import GRAMMARS, MARKDOWN, language_of
from snapshots.symbols.symbol import Symbol

__all__ = ["Symbol", "lacks_grammar", "language_of", "missing_grammars", "symbols_in"]


def symbols_in(path: str, source: bytes) -> list[Symbol]:
    """Return what UTF-8 `source` defines, in order, or nothing for a language with no grammar.

    Broken code gives what can still be read. Names that are local to a function are left out.
    """
    language = language_of(path, source)
    if language is None or language in missing_grammars():
        return []
    if language == MARKDOWN:
        return markdown.headings(source)
    return syntax.definitions(language, source)


@cache
def missing_grammars() -> tuple[str, ...]:
    """Return the languages that this installation cannot parse. Not every platform has wheels."""
    if not find_spec("tree_sitter"):
        return tuple(GRAMMARS)
    return tuple(name for name, grammar in GRAMMARS.items() if not find_spec(grammar.module))


def lacks_grammar(path: str, source: bytes = b"") -> bool:
    return language_of(path, source) in missing_grammars()
