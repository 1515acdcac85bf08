"""Splits instruction files, and the files that they import, into items."""

import os
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path

from aisquare_site.agents.adapters import registry
from aisquare_site.agents.clientfiles import layout, mentions
from aisquare_site.transfer.importers.base import ImportItem, ImportRun
from aisquare_site.transfer.importers.details import RuleDetail
from aisquare_site.transfer.importers.sources.instructions import contents, discovery, imports
from memory.access.actors import ActorKind
from memory.core import git, limits, text
from memory.core.errors import AisquareError
from memory.entries import storage
from memory.exchange import frontmatter, instructions, managed
from memory.exchange.records import Record
from memory.models import Kind, Pool
from memory.models.projects import storable
from memory.projects import places

PROSE = (".md", ".mdc", ".markdown", ".txt", "")


@dataclass(frozen=True)
class _File:
    path: Path
    # Nothing is read beyond this folder.
    top: str
    # What its items start from. An imported file inherits that of the file that imports it.
    template: ImportItem
    globs: tuple[str, ...] = ()
    depth: int = 0


@dataclass
class Splitter:
    """Reads instruction files, follows their imports, and collects an item for each passage."""

    run: ImportRun
    items: dict[str, ImportItem] = field(default_factory=dict)
    # The origins of the files that were read, and of those that could not be.
    origins: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)

    def read(self, paths: list[Path]) -> None:
        waiting = deque(map(self._root_file, paths))
        while waiting:
            file = waiting.popleft()
            if (origin := self._origin(file)) in self.origins | self.failed:
                continue
            try:
                if len(self.origins) >= limits.INSTRUCTION_FILES:
                    raise _invalid_file(
                        f"It is past the limit of {limits.INSTRUCTION_FILES} files."
                    )
                waiting += self._split(file, origin)
                self.origins.add(origin)
            except AisquareError as problem:
                if file.path == self.run.path:
                    raise
                self.failed.add(origin)
                self.run.report.skip("file", origin, problem.message)

    def _root_file(self, path: Path) -> _File:
        named = self.run.path if self.run.path.is_dir() else discovery.base_of(path) or path.parent
        repository, base = git.find(Path(os.path.realpath(path.parent))), discovery.base_of(path)
        top = os.path.realpath(repository.top if repository else named)
        template = ImportItem(Record("", pool=Pool.PROJECT), local=path.name == layout.CLAUDE_LOCAL)
        if discovery.is_auto_memory(path):
            record = Record("", pool=Pool.PROJECT, author=registry.DEFAULT)
            record.author_kind = ActorKind.AGENT
            template = ImportItem(record, local=True, source=registry.DEFAULT)
            return _File(path, os.path.realpath(path.parent), template)
        if agent := discovery.personal_agent(path):
            template = ImportItem(Record("", pool=Pool.USER), source=agent)
            return _File(path, os.path.realpath(registry.get(agent).config_dir()), template)
        below = os.path.relpath(os.path.realpath(base), top) if base and repository else "."
        glob = f"{Path(below).as_posix()}/**"
        return _File(path, top, template, () if below.startswith(".") else (glob,))

    def _origin(self, file: _File) -> str:
        """Return the file's path from the checkout's top, which is the same in every clone."""
        real = Path(os.path.realpath(file.path))
        is_ours = (
            not file.template.source
            and real.is_relative_to(file.top)
            and (place := places.locate(Path(file.top))).project == self.run.place.project
        )
        return storable(real.relative_to(place.top) if is_ours else real)

    def _split(self, file: _File, origin: str) -> list[_File]:
        """Collect a file's items, and return the files that it imports."""
        real = os.path.realpath(file.path)
        if file.path != self.run.path and not mentions.is_inside(real, file.top):
            raise _invalid_file(
                "It lies outside the repository. To bring it in, import it by name."
            )
        if os.path.getsize(real) > limits.INSTRUCTION_BYTES:
            raise _invalid_file(
                f"It is larger than {limits.INSTRUCTION_BYTES >> 20} MiB. Split it."
            )
        whole = text.clean(self.run.read(file.path))
        if file.depth and file.path.suffix.lower() not in PROSE:
            self._add_items(file, origin, instructions.as_code(whole, origin))
            return []
        by_hand, block = managed.divide(whole, origin)
        if block:
            self.run.report.skip("block", origin, "written by `export`, from entries")
        document = frontmatter.split(by_hand)
        if not file.depth and _is_manual(file.path, document):
            if document.body.strip():
                self.run.report.skip("file", origin, "a rule that applies only when asked for")
            return []
        file = replace(file, globs=contents.globs(document, file.globs))
        named = {m: mentions.resolve(m, str(file.path)) for m in imports.named_in(document.body)}
        followed = self._imports_to_follow(file, origin, named)
        if file.template.source:
            followed = _with_true_sources(followed, document.body)
        pointers = {f"@{mention}" for mention in followed}
        records = contents.records(document, file.path, is_ours=bool(block))
        for record in records:
            if set(record.text.split()) <= pointers and record.title:
                # Its heading goes with the files that it stands for.
                for mention in record.text.split():
                    one = followed[mention[1:]]
                    titled = replace(
                        one.template, record=replace(one.template.record, title=record.title)
                    )
                    followed[mention[1:]] = replace(one, template=titled)
        self._add_items(file, origin, [r for r in records if not set(r.text.split()) <= pointers])
        return list(followed.values())

    def _imports_to_follow(
        self, file: _File, origin: str, named: dict[str, str | None]
    ) -> dict[str, _File]:
        followed = {}
        for mention, path in named.items():
            if mention.startswith("~/") or (path and not mentions.is_inside(path, file.top)):
                self.run.report.skip("import", f"@{mention} in {origin}", "outside the repository")
            elif path and file.depth >= limits.IMPORT_DEPTH:
                reason = f"more than {limits.IMPORT_DEPTH} imports deep"
                self.run.report.skip("import", f"@{mention} in {origin}", reason)
            elif path:
                followed[mention] = replace(file, path=Path(path), depth=file.depth + 1)
        return followed

    def _add_items(self, file: _File, origin: str, records: list[Record]) -> None:
        template = file.template.record
        for found in records:
            title = " > ".join(filter(None, [template.title, found.title]))[: limits.TITLE_CHARS]
            kind = Kind.RULE if file.globs else Kind.NOTE
            record = replace(template, text=found.text, title=title, tags=found.tags, kind=kind)
            detail = RuleDetail(on_path=file.globs) if file.globs else None
            item = replace(file.template, record=record, origin=origin, detail=detail)
            key = f"{record.pool} {storage.fingerprint(record.text)}"
            if (first := self.items.setdefault(key, item)) is not item:
                _join(first, item)


def _is_manual(path: Path, document: frontmatter.Document) -> bool:
    """Return whether a client applies this rule file only when someone mentions it."""
    if document.string("trigger").lower() == "manual":
        return True
    is_rule = path.name.removesuffix(".txt").endswith((".mdc", ".instructions.md"))
    is_applied = document.flag("alwaysApply") or any(
        document.strings(name) for name in ("globs", "applyTo", "description")
    )
    return is_rule and not is_applied and bool(document.head or discovery.base_of(path))


def _with_true_sources(followed: dict[str, _File], body: str) -> dict[str, _File]:
    """Clear the source of imports that the agent may not load.

    An entry is not sent to the agent that its source names, so a wrong source would hide it.
    """
    sure = set(mentions.named_in(body))
    return {
        mention: one
        if mention in sure and one.depth <= layout.LOADED_DEPTH
        else replace(one, template=replace(one.template, source=""))
        for mention, one in followed.items()
    }


def _join(first: ImportItem, repeat: ImportItem) -> None:
    """Merge a repeated text into the first item, with the headings and globs of both."""
    first.record.title = instructions.both_titles(first.record.title, repeat.record.title)
    if isinstance(first.detail, RuleDetail) and isinstance(repeat.detail, RuleDetail):
        globs = dict.fromkeys([*first.detail.on_path, *repeat.detail.on_path])
        first.detail = RuleDetail(on_path=tuple(globs))
    else:
        first.detail, first.record.kind = None, Kind.NOTE
    first.local &= repeat.local


def _invalid_file(message: str) -> AisquareError:
    return AisquareError("invalid_file", message)
