"""Finds where a symbol is defined in a checkout's current code."""

import difflib
import json
import re
from dataclasses import dataclass, field

from memory.core import frames, limits, text
from memory.core.errors import AisquareError
from memory.projects import places
from snapshots.files import scanner
from snapshots.files.cache import FileCache, symbols_from
from snapshots.ranking.references import PERIPHERAL, TESTS
from snapshots.symbols import Symbol

LIMIT = 20
MENTIONS = 10
# How well a symbol fits what was typed.
EXACT, IGNORING_CASE, IN_PART = range(3)


@dataclass
class SymbolSearch:
    """The result of looking for a symbol."""

    query: str
    total: int = 0
    symbols: list[tuple[str, Symbol]] = field(default_factory=list)
    mentioned_in: list[str] = field(default_factory=list)
    similar: list[str] = field(default_factory=list)

    @property
    def output(self) -> str:
        lines = [_hit_line(path, symbol) for path, symbol in self.symbols]
        if not lines:
            lines.append(f"Nothing defines {frames.inline(self.query)}.")
        if self.total > len(self.symbols):
            lines.append(f"{self.total - len(self.symbols):,} more. Give more of the name.")
        if self.similar:
            lines.append(f"Similar names: {frames.inline(', '.join(self.similar), 500)}")
        if self.mentioned_in:
            lines.append(f"Most mentioned in: {frames.inline(', '.join(self.mentioned_in), 1000)}")
        return "\n".join(lines)


def find(
    place: places.Place,
    query: str,
    limit: int = LIMIT,
    progress: scanner.Progress = scanner.unseen,
) -> SymbolSearch:
    """Find definitions by name or the end of a qualified name, or else by a part of the name."""
    found = SymbolSearch(text.one_line(query[: limits.TITLE_CHARS]))
    if not (wanted := dotted(found.query)):
        raise AisquareError("invalid_value", "Name a symbol, such as Cart.total.", "symbol")
    with scanner.current(place, progress) as stored:
        hits = _defining(stored, wanted)
        found.total, found.symbols = len(hits), hits[:limit]
        name = wanted.rpartition(".")[2]
        found.mentioned_in = _mentioning(stored, name, {path for path, _ in hits})
        found.similar = [] if hits else _similar(stored, name)
    return found


def dotted(typed: str) -> str:
    """Return `Cart::total`, `Cart#total` or `Cart->total()` as `Cart.total`."""
    return re.sub(r"::|->|(?<=\w)[#\\](?=\w)", ".", typed.strip().removesuffix("()"))


def fit(symbol: Symbol, wanted: str) -> int | None:
    """Return how well a symbol fits the name: EXACT, IGNORING_CASE, IN_PART or None."""
    if f".{symbol.qualified}".endswith(f".{wanted}"):
        return EXACT
    qualified, wanted = symbol.qualified.casefold(), wanted.casefold()
    if f".{qualified}".endswith(f".{wanted}"):
        return IGNORING_CASE
    return IN_PART if wanted in (qualified if "." in wanted else symbol.name.casefold()) else None


def outline_line(symbol: Symbol, most_bytes: int = 300) -> str:
    return f"{' ' * (symbol.depth + 1)}{symbol.line} {frames.inline(symbol.signature, most_bytes)}"


def _defining(stored: FileCache, wanted: str) -> list[tuple[str, Symbol]]:
    """Return the best-fitting definitions. A name may start with its module: `shop.Cart`."""
    parts = wanted.split(".")
    for cut in range(min(len(parts), 12)):
        module, rest = parts[:cut], ".".join(parts[cut:])
        hits = [
            (fits, path, symbol)
            for path, symbols in stored.rows("path, symbols", "instr(names, ?)", rest.casefold())
            if all(part in re.split("[/.]", path) for part in module[-1:])
            for symbol in symbols_from(symbols)
            if rest and (fits := fit(symbol, rest)) is not None
        ]
        if hits:
            # A query with capitals is taken as case-sensitive if anything fits it exactly.
            enough = max(min(hit[0] for hit in hits), IGNORING_CASE if rest.islower() else EXACT)
            return [hit[1:] for hit in sorted(hits, key=_order) if hit[0] <= enough]
    return []


def _order(hit: tuple[int, str, Symbol]) -> tuple[object, ...]:
    fits, path, symbol = hit
    is_peripheral = bool(TESTS.search(path) or PERIPHERAL.search(path))
    size = symbol.end_line - symbol.line
    return symbol.kind == "heading", fits, is_peripheral, len(symbol.name), symbol.depth, -size


def _mentioning(stored: FileCache, name: str, defining: set[str]) -> list[str]:
    others = [
        (bool(TESTS.search(path)), -times, path)
        for path, words in stored.rows("path, words", "instr(words, ?)", f'"{name}"')
        if path not in defining and (times := json.loads(words).get(name))
    ]
    return [path for *_, path in sorted(others)[:MENTIONS]]


def _similar(stored: FileCache, name: str) -> list[str]:
    name = name.casefold()
    last_parts = (
        q.rpartition(".")[2] for (names,) in stored.rows("names") for q in names.split("\n")
    )
    near = {
        other for other in last_parts if other[:1] == name[:1] and abs(len(other) - len(name)) < 4
    }
    close = difflib.get_close_matches(name, near, 5, 0.75)
    return [symbol.name for other in close for _, symbol in _defining(stored, other)[:1]]


def _hit_line(path: str, symbol: Symbol) -> str:
    owner = symbol.qualified.removesuffix(symbol.name).rstrip(".")
    where = f"{path}:{symbol.line}-{symbol.end_line}"
    return frames.inline(f"{where} {symbol.signature}{f' (in {owner})' if owner else ''}", 1500)
