"""The connector for a folder of Markdown files."""

import os
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aisquare_site.transfer import provenance
from aisquare_site.transfer.connectors import base, documents
from aisquare_site.transfer.connectors.base import ConnectorKind, FetchResult, Options, SourceFailed
from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.markdownstore import scanner
from aisquare_site.transfer.models import Connector
from memory.core import git, limits, textfiles
from memory.core.errors import AisquareError
from memory.exchange import parts
from memory.models.projects import storable
from memory.projects.places import Place
from snapshots.files import exclusions
from snapshots.files.ignorefiles import GITS, OURS, IgnoreRules

SUFFIXES = (".md", ".markdown", ".mdx")


def configure(place: Place, typed: str | None, options: Options) -> tuple[str, Options]:
    if not typed:
        message = "Name the folder, as in `aisquare connectors add markdown docs`."
        raise AisquareError("invalid_value", message)
    return base.folder_at(typed), options


def fetch(connector: Connector) -> FetchResult:
    folder = _Folder(Path(connector.target), Path(connector.project.root))
    files = folder.files()
    # On Windows `st_ctime` is when the file was made.
    seen = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in files.items()]
    stamp = provenance.key_of(repr(seen))
    if stamp == connector.state.get("stamp") and not folder.unread:
        return FetchResult(connector.state)
    items = [item for name in files for item in folder.items_in(name)]
    unread = tuple(folder.unread)
    return FetchResult(
        {} if unread else {"stamp": stamp},
        items,
        present={item.key for item in items},
        spares=lambda entry: entry.origin.startswith(unread),
        warnings=list(folder.unread.values()),
    )


def _is_export(folder: Path) -> bool:
    """Return whether a folder is a copy of memory, which must not come in a second time."""
    markers = [scanner.MARKER, *(app.export_marker for app in parts.installed())]
    return any(os.path.lexists(folder / marker) for marker in markers if marker)


def _rules_for(folder: Path, project: Path) -> Iterator[tuple[IgnoreRules, str]]:
    """Yield each set of ignore rules, with the folder's path relative to those rules."""
    repository = git.find(folder)
    top = repository.top if repository else project
    prefix = "".join(f"{part}/" for part in folder.relative_to(top).parts)
    excluded = repository.common_dir / "info/exclude" if repository else None
    for rules in (IgnoreRules(top, GITS, excluded), IgnoreRules(top, OURS)):
        # A person named this folder, so it is read even if it is ignored itself.
        yield (
            (IgnoreRules(folder, rules.name), "")
            if prefix and rules.ignore(prefix)
            else (rules, prefix)
        )


class _Folder:
    def __init__(self, top: Path, project: Path) -> None:
        self.top = top
        # Entries name their files as agents in the project do, where they can.
        self.base = project if top.is_relative_to(project) else top
        self.rules = list(_rules_for(top, self.base))
        # Teammates get only what is part of the checkout, not a folder of one's own notes.
        is_ignored = any(rules.top == top for rules, _ in self.rules) and top != project
        self.is_private = is_ignored or not top.is_relative_to(project)
        # Why each unreadable file or folder could not be read, by path.
        self.unread: dict[str, str] = {}

    def files(self) -> dict[str, os.stat_result]:
        found = dict(sorted(self._walk()))
        if not found:
            fault = next(iter(self.unread.values()), f"{self.top} holds no Markdown file.")
            raise SourceFailed(f"{fault} If it is on another disk, mount that.")
        size = sum(min(one.st_size, limits.DOCUMENT_BYTES) for one in found.values())
        if len(found) > limits.DOCUMENTS or size > limits.DOCUMENTS_BYTES:
            most = (
                f"{limits.DOCUMENTS:,} Markdown files or {limits.DOCUMENTS_BYTES >> 20} MB of them"
            )
            raise SourceFailed(f"{self.top} has over {most}. Leave some out in {OURS}.")
        return found

    def items_in(self, name: str) -> list[ImportItem]:
        path = self.top / name
        try:
            source = textfiles.read(path, limits.DOCUMENT_BYTES).text
            shown = path.relative_to(self.base).as_posix()
            items = documents.items(source, name, shown, storable(path))
            return [replace(item, local=self.is_private) for item in items]
        except AisquareError as problem:
            named = problem.message if problem.ref else f"{path}: {problem.message}"
            self.unread[storable(path)] = named
            return []

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        seen = 0
        for folder, folders, names in os.walk(self.top, onerror=self._note_unreadable):
            if (seen := seen + len(folders) + len(names)) > limits.VAULT_FILES:
                raise SourceFailed(
                    f"{self.top} has over {limits.VAULT_FILES:,} files. Name a subfolder."
                )
            above = "".join(f"{part}/" for part in Path(folder).relative_to(self.top).parts)
            folders[:] = [name for name in folders if self._wants(above, name, "/")]
            for name in names:
                if name.lower().endswith(SUFFIXES) and self._wants(above, name):
                    yield from self._if_regular(above + name)

    def _wants(self, above: str, name: str, end: str = "") -> bool:
        if name.startswith(".") or name in exclusions.TOOL_FOLDERS:
            return False
        if end and _is_export(self.top / above / name):
            return False
        return not any(rules.ignore(prefix + above + name + end) for rules, prefix in self.rules)

    def _if_regular(self, name: str) -> Iterator[tuple[str, os.stat_result]]:
        """Yield the file if it is a regular one. A link could lead to any file of the user's."""
        try:
            if stat.S_ISREG((found := (self.top / name).lstat()).st_mode):
                yield name, found
        except OSError as problem:
            self._note_unreadable(problem)

    def _note_unreadable(self, problem: OSError) -> None:
        path = storable(Path(problem.filename))
        self.unread[path] = f"{path} cannot be read ({problem.strerror})."


KIND = ConnectorKind("markdown", (), configure, fetch)
