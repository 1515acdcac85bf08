"""Extracts the records of one instruction file, and the globs that they apply to."""

import os
import re
from dataclasses import replace
from pathlib import Path

from aisquare_site.transfer.importers.sources.instructions import discovery
from memory.core import limits, text, textfiles
from memory.core.errors import AisquareError
from memory.exchange import frontmatter, instructions
from memory.exchange.records import Record
from memory.rules.globs import alternatives

EVERYWHERE = ("**", "**/*", "*")
_POINTER = re.compile(r"\[([^\]\n]*+)\]\(([^)\s]++)\)(.*)")


def records(document: frontmatter.Document, path: Path, *, is_ours: bool) -> list[Record]:
    about = "" if is_ours else text.one_line(document.string("description"))
    if discovery.is_auto_memory(path) and path.name != discovery.INDEX and document.head:
        return _one_fact(document, about)
    found = instructions.split(document.body)
    if path.name == discovery.INDEX:
        return [record for record in found if not _only_points(record.text, path.parent)]
    if len(about) > instructions.MAX_TITLE or (about and not found):
        return [Record(about), *found]
    return [replace(one, title=" > ".join(filter(None, [about, one.title]))) for one in found]


def _one_fact(document: frontmatter.Document, about: str) -> list[Record]:
    """Read a Claude Code memory file, which holds one fact and then its reason."""
    nested = document.get("metadata")
    kind = nested.get("type") if isinstance(nested, dict) else document.string("type")
    tags = [kind[: limits.NAME_CHARS]] if isinstance(kind, str) and kind else []
    name, body = text.one_line(document.string("name")), document.body.strip()
    title = ": ".join(filter(None, [name, about]))
    if len(title) > limits.TITLE_CHARS or not body:
        title, body = name[: limits.TITLE_CHARS], f"{about}\n\n{body}".strip()
    return [Record(piece, tags, title=title) for piece in instructions.pieces(body) if piece]


def _only_points(line: str, folder: Path) -> bool:
    """Return whether a line of the index says nothing that the file it links to does not."""
    pointer = _POINTER.fullmatch(line)
    if not pointer or "/" in pointer[2] or not os.path.isfile(folder / pointer[2]):
        return False
    try:
        topic = textfiles.read(folder / pointer[2], limits.INSTRUCTION_BYTES).text
    except AisquareError:
        return False
    return instructions.words_of(pointer[1] + " " + pointer[3]) <= instructions.words_of(topic)


def globs(document: frontmatter.Document, inherited: tuple[str, ...]) -> tuple[str, ...]:
    """Return the globs in the front matter, under Cursor's, Copilot's or Claude Code's name."""
    written = [glob for name in ("globs", "applyTo", "paths") for glob in document.strings(name)]
    named = [one for glob in written for one in _unbraced(glob.strip("\"'"))]
    wanted = [glob for glob in named if not glob.startswith("!")]
    excepted = [glob[1:] for glob in named if glob.startswith("!")]
    is_everywhere = not wanted or set(wanted) & set(EVERYWHERE)
    if document.flag("alwaysApply") or (is_everywhere and not excepted):
        return inherited
    wanted = wanted or ["**"]
    if len(inherited) == 1 and inherited[0].endswith("/**"):
        # A subfolder's rules speak of the files in it.
        folder = inherited[0].removesuffix("**")
        wanted, excepted = (
            [folder + ("" if "/" in glob else "**/") + glob.lstrip("/") for glob in some]
            for some in (wanted, excepted)
        )
    return tuple(dict.fromkeys([*wanted, *(f"!{glob}" for glob in excepted)]))


def _unbraced(glob: str) -> list[str]:
    return alternatives(glob[: limits.PATH_CHARS + 1])
