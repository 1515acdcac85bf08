"""Reads a file, or a part of it, from the checkout, redacted as in the pack."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from memory.core import config, limits, text
from memory.core.errors import AisquareError
from memory.projects import places
from snapshots import lookup
from snapshots.files import blocks, exclusions, listing, sources
from snapshots.files.exclusions import ExclusionReason, FileExcluded
from snapshots.symbols import Symbol, lacks_grammar

LINES = re.compile(r"(\d{1,9})(?:(-)(\d{1,9})?)?")
AROUND_A_LINE = 20
WHY_NOT = {
    ExclusionReason.BINARY: "is not text",
    ExclusionReason.HUGE: f"is over {exclusions.MAX_FILE_BYTES >> 20} MB",
    ExclusionReason.SECRET: "is a kind of file that holds secrets",
    ExclusionReason.LINK: "is a link, and no link is followed",
    ExclusionReason.UNREADABLE: "cannot be read",
}


@dataclass
class FileExcerpt:
    """A file's lines, and the parts of it that were asked for."""

    path: str
    lines: list[str]  # all of the file's
    spans: list[tuple[int, int]]  # the first and last line of each part that was asked for
    symbols: list[Symbol]

    def numbered(self) -> list[tuple[int, str]]:
        numbers = sorted({n for first, last in self.spans for n in range(first, last + 1)})
        return [(number, self.lines[number - 1]) for number in numbers]

    def outline(self) -> list[str]:
        return [lookup.outline_line(symbol) for symbol in self.symbols]


def show(place: places.Place, typed: str, folder: Path | None = None) -> FileExcerpt:
    """Return an excerpt.

    `typed` is a path from `folder` or the top, with any `:Symbol` or `:1-9`.
    """
    top = Path(os.path.realpath(place.top))
    names = {blocks.spelled(name): name for name in listing.files_in(top)}
    path, part = _resolve(blocks.spelled(typed[: limits.PATH_CHARS]), names, top, folder or top)
    source = _source(top, path, names[path])
    lines, symbols = source.text.removesuffix("\n").split("\n"), source.symbols()
    lines = lines if source.text else []
    whole_file = [(1, len(lines))] if lines else []
    spans = _spans(path, part, symbols, len(lines)) if part else whole_file
    inside = [s for s in symbols if any(s.line <= b and a <= s.end_line for a, b in spans)]
    return FileExcerpt(path, lines, spans, inside)


def _resolve(typed: str, names: dict[str, str], top: Path, folder: Path) -> tuple[str, str]:
    """Split `typed` into a listed path and the part after its colon.

    Only listed files can be named, so no path leads out of the checkout or to an ignored file.
    """
    typed = typed.replace(os.sep, "/").removeprefix(f"{top.as_posix()}/" if top.drive else "")
    cuts = [len(typed), *(colon.start() for colon in re.finditer(":", typed))][:5]
    for cut in cuts:
        for base in (folder, top):
            path = posixpath.relpath(posixpath.join(base.as_posix(), typed[:cut]), top.as_posix())
            if path in names:
                return path, typed[cut + 1 :]
    bare, _, part = typed.partition(":")
    ending = [name for name in names if name.endswith(f"/{bare}")]
    if len(ending) == 1:
        return ending[0], part
    below = [name for name in names if name.startswith(f"{bare.rstrip('/')}/")]
    hint = "It may be ignored, or outside the project. See `aisquare snapshot map`."
    if others := ending or below:
        more = f", or {len(others) - 8:,} more" if len(others) > 8 else ""
        hint = f"Name one of {', '.join(others[:8])}{more}."
    raise _missing(f"The project has no file {bare!r}. {hint}", bare)


def _source(top: Path, path: str, name: str) -> sources.SourceFile:
    if not os.path.lexists(top / name):
        raise _missing(f"{path} has been deleted. See `aisquare snapshot map`.", path)
    try:
        if sources.LinkedFolders(top).lead_to(name):
            raise FileExcluded(ExclusionReason.LINK)
        if exclusions.by_name(path) == ExclusionReason.SECRET or exclusions.has_secret_in_name(
            path
        ):
            raise FileExcluded(ExclusionReason.SECRET)
        data = sources.bytes_of(top / name)
        return sources.source_of(path, data, config.get("redaction.level"), even_generated=True)
    except FileExcluded as left:
        raise _missing(f"{path} {WHY_NOT[left.reason]}, so snapshots leave it out.", path) from None


def _spans(path: str, part: str, symbols: list[Symbol], total: int) -> list[tuple[int, int]]:
    if numbers := LINES.fullmatch(part):
        first, last = int(numbers[1]), int(numbers[3] or total)
        if not 1 <= first <= min(last, total):
            message = f"{path} has {text.count(total, 'line')}. Name some of them, as in :1-20."
            raise AisquareError("invalid_value", text.one_line(message), part)
        if numbers[2]:
            return [(first, min(last, total))]
        # One number, as a map gives it, means what starts there.
        starting = [(s.line, s.end_line) for s in symbols if s.line == first]
        return starting[:1] or [(max(first - AROUND_A_LINE, 1), min(first + AROUND_A_LINE, total))]
    for fits in (lookup.EXACT, lookup.IGNORING_CASE):
        if named := [s for s in symbols if lookup.fit(s, lookup.dotted(part)) == fits]:
            return [(symbol.line, min(symbol.end_line, total)) for symbol in named]
    if lacks_grammar(path):
        raise _missing(f"The grammar for {path} is not installed. See `aisquare doctor`.", part)
    raise _missing(f"{path} does not define {part!r}. Try `aisquare snapshot find`.", part)


def _missing(message: str, ref: str) -> AisquareError:
    return AisquareError("not_found", text.one_line(message), text.one_line(ref))
