"""Finds the definitions in a source file, and the headings in a Markdown one."""

from snapshots.symbols import markdown, syntax
from snapshots.symbols.languages import MARKDOWN, language_of
from snapshots.symbols.symbol import Symbol

__all__ = ["Symbol", "language_of", "symbols_in"]


def symbols_in(path: str, source: bytes) -> list[Symbol]:
    """Return what UTF-8 `source` defines, in order, or nothing for an unknown language.

    Broken code gives what can still be read. Names that are local to a function are left out.
    """
    language = language_of(path, source)
    if language is None:
        return []
    if language == MARKDOWN:
        return markdown.headings(source)
    return syntax.definitions(language, source)
