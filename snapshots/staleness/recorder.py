"""Ties an entry to the code that it names, recording that code's state when it is saved."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from django.utils import timezone

from memory.core import caller, limits
from memory.kinds import EntryWrite
from memory.models import Entry, Project
from memory.models.entries import LOGS
from memory.models.projects import storable
from memory.projects import places
from snapshots.models import Tie
from snapshots.staleness import definers, definitions, marks, mentions, tokens
from snapshots.staleness.checker import TieChecker
from snapshots.staleness.files import TiedFile
from snapshots.symbols import lacks_grammar

# A longer file changes too often for an entry that merely mentions it to be tied to all of it.
SMALL_LINES = 200
MAX_MENTIONED = 20
UNKNOWN_DIGEST = "unknown"
# Entries from these sources are saved by a hook, which must not wait for a search of the code.
HOOK_SOURCES = ("hook", "directive", "prompt")


@contextmanager
def while_saving(writes: Sequence[EntryWrite]) -> Iterator[None]:
    """Tie entries to code and mark them, for a save that happens inside the block.

    Ties are kept as long as the words are, so that a new tag or a pin clears no stale mark.
    """
    recorders: dict[tuple[str, Path], TieRecorder] = {}
    roots: dict[str, places.Place] = {}
    made: list[Tie] = []
    for write in writes:
        entry = write.entry
        old = list(entry.ties.order_by("pk")) if entry.pk and entry.tied_to else []
        ties: list[Tie] = []
        if _can_go_stale(entry) and (place := _place_of(write, old, roots)):
            key = place.project.pk, place.top
            recorder = recorders[key] = recorders.get(key) or TieRecorder(place, writes)
            ties = recorder.ties_for(write, old)
            if entry.pk is None and entry.stale_reason:
                _keep_stale(ties, entry.stale_reason)
        if dropped := [tie.pk for tie in old if tie not in ties]:
            Tie.objects.filter(pk__in=dropped).delete()
        marks.mark(entry, ties)
        made += [tie for tie in ties if tie.pk is None]
    yield
    Tie.objects.bulk_create(made)


def _can_go_stale(entry: Entry) -> bool:
    """Leave out logs, which tell of the past, and the facts that onboarding keeps true itself."""
    return entry.kind not in LOGS and not entry.chatter and entry.source != "onboard"


def _keep_stale(ties: list[Tie], reason: str) -> None:
    """Keep an entry stale that was exported as stale, since its old code is not here."""
    for tie in [tie for tie in ties if tie.path in reason] or ties:
        tie.digest, tie.baseline, tie.content, tie.length = UNKNOWN_DIGEST, {}, "", 0
        tie.watches, tie.reason = Tie.Watches.CHANGE, f"{tie} has changed"


def _place_of(
    write: EntryWrite, old: list[Tie], roots: dict[str, places.Place]
) -> places.Place | None:
    """Return where the entry is being written if that is in its project, or was last tied."""
    project_id = write.entry.project_id or (old[0].project_id if old else None)
    if write.place and project_id in (None, write.place.project.pk):
        return write.place
    if old and old[0].project_id == project_id and os.path.isdir(old[0].checkout):
        return places.Place(old[0].project, Path(old[0].checkout))
    if project_id and project_id not in roots:
        roots[project_id] = places.place_of(Project.objects.get(pk=project_id))
    # A project that came by sync has no folder on its server.
    return place if (place := roots.get(project_id or "")) and place.project.root else None


class TieRecorder:
    """Makes the ties for entries that are saved together in one checkout."""

    def __init__(self, place: places.Place, writes: Sequence[EntryWrite]) -> None:
        self.place, self.checker, self._writes = place, TieChecker(place.top), writes

    def ties_for(self, write: EntryWrite, old: list[Tie]) -> list[Tie]:
        """Return an entry's ties. Old ones stay, unless its words changed or it was verified."""
        entry, words = write.entry, write.entry.words
        said = tokens.digest(" ".join(words.split()))
        old = [tie for tie in old if tie.project_id == self.place.project.pk]
        kept = [tie for tie in old if tie.said == said and not write.verified]
        moves = self._moves([tie for tie in old if tie not in kept])
        ties = []
        for named in entry.files:
            known = [tie for tie in kept if tie.named == named]
            ties += known or self._ties_for_file(write, named, moves)
        if entry.project_id:
            known = [tie for tie in kept if not tie.named]
            covered = {tie.path for tie in ties}
            ties += known or self._ties_for_mentions(words, covered, moves)
            if not known and _may_search(write):
                ties += self._ties_for_names(words, ties)
        for tie in ties:
            tie.entry, tie.said = entry, said
        if ties:
            places.register(self.place)
        return ties

    def _moves(self, old: list[Tie]) -> dict[tuple[str, str], str]:
        """Map old paths to where the code is now, since a verified entry may name an old path."""
        moves = {}
        for tie in old:
            now = self.checker.verdict(tie).path
            for path in (tie.first_path, tie.path):
                moves[path, tie.symbol] = now
                if not self._file(path):
                    moves.setdefault((path, ""), now)
        return moves

    def _ties_for_file(
        self, write: EntryWrite, named: str, moves: dict[tuple[str, str], str]
    ) -> list[Tie]:
        """Tie an entry to one item of its `files`, warning if that cannot be watched."""
        if not (readings := list(mentions.readings(named, self.place.top))):
            write.warnings.append(f"{named} is outside the project, so it is not watched.")
            return []
        for path, symbol in readings:
            if file := self._file(moves.get((path, symbol), path)):
                with suppress(OSError):
                    tie = self._tie(file, path, symbol)
                    if tie is None:
                        write.warnings.append(_no_such_symbol(file, symbol))
                        tie = self._whole_file_tie(file, path)
                    tie.named = named
                    return [tie]
        path, symbol = readings[-1]
        write.warnings.append(
            f"There is no readable {path} in this checkout. It is watched once it is there."
        )
        return [self._new(path, path, symbol=symbol, named=named, stamp=self.checker.stamp(path))]

    def _ties_for_mentions(
        self, words: str, covered: set[str], moves: dict[tuple[str, str], str]
    ) -> list[Tie]:
        """Tie an entry to the paths that its text mentions."""
        ties: dict[str, Tie] = {}
        moved = {path for path, _ in moves}

        def exists(path: str) -> bool:
            plain = (one for one, _ in mentions.readings(path, self.place.top, with_symbol=False))
            return any(one in moved or self._file(one) for one in plain)

        for named in mentions.paths_in(words, exists):
            for path, symbol in mentions.readings(named, self.place.top):
                file = self._file(moves.get((path, symbol), path))
                if file and file.path not in covered and len(ties) < MAX_MENTIONED:
                    with suppress(OSError):
                        ties |= {
                            str(tie): tie for tie in self._ties_within(file, path, symbol, words)
                        }
                    break
        return list(ties.values())[:MAX_MENTIONED]

    def _ties_within(self, file: TiedFile, first_path: str, symbol: str, words: str) -> list[Tie]:
        """Tie to the named symbol, all of a small file, or a large file's mentioned names."""
        if symbol and (tie := self._tie(file, first_path, symbol)):
            return [tie]
        whole = self._whole_file_tie(file, first_path)
        if file.is_folder or file.shape.lines <= SMALL_LINES:
            return [whole]
        whole.watches = Tie.Watches.REWRITE
        names = dict.fromkeys(
            [*mentions.names_in(words), *map(_unqualified, mentions.symbols_in(words))]
        )
        ties = (self._tie(file, first_path, name) for name in names if name not in first_path)
        return list(filter(None, ties)) or [whole]

    def _ties_for_names(self, words: str, made: list[Tie]) -> list[Tie]:
        """Tie names that come without a path and are defined once, to notice their removal."""
        ties: list[Tie] = []
        for name in mentions.symbols_in(words):
            with suppress(OSError):
                found = map(self._file, self._candidates.get(_unqualified(name), ()))
                defining = [
                    file for file in found if file and file.definition(_without_module(file, name))
                ]
                # A header and its source are one place.
                if len({Path(file.path).stem for file in defining}) != 1 or len(defining) > 2:
                    continue
                file, symbol = defining[0], _without_module(defining[0], name)
                if not any(_covers(tie, file.path, symbol) for tie in [*made, *ties]):
                    ties += filter(None, [self._tie(file, file.path, symbol)])
        for tie in ties:
            tie.watches = Tie.Watches.NAME
        return ties

    @cached_property
    def _candidates(self) -> dict[str, list[str]]:
        """Return the files that may define each name, from one search for all the entries."""
        texts = (write.entry.words for write in self._writes if _may_search(write))
        names = (_unqualified(name) for words in texts for name in mentions.symbols_in(words))
        return definers.candidates(self.place.top, names)

    def _file(self, path: str) -> TiedFile | None:
        try:
            file = self.checker.file(path) if len(path) <= limits.PATH_CHARS else None
        except OSError:
            return None
        if file:
            caller.current().require_own_process()
        return file

    def _tie(self, file: TiedFile, first_path: str, symbol: str) -> Tie | None:
        if symbol and (file.is_folder or not file.definition(symbol)):
            return None
        tie = self._new(file.path, first_path, symbol=symbol)
        marks.record_baseline(tie, file, self.checker.commit)
        return tie

    def _whole_file_tie(self, file: TiedFile, first_path: str) -> Tie:
        tie = self._tie(file, first_path, "")
        assert tie
        return tie

    def _new(self, path: str, first_path: str, **fields: str) -> Tie:
        where = {"project_id": self.place.project.pk, "checkout": storable(self.place.top)}
        return Tie(path=path, first_path=first_path, taken_at=timezone.now(), **where, **fields)


def _may_search(write: EntryWrite) -> bool:
    is_written_here = bool(write.place or write.entry.tied_to) and not write.synced_from
    return is_written_here and write.entry.source not in HOOK_SOURCES


def _unqualified(name: str) -> str:
    return name.rpartition(".")[2]


def _without_module(file: TiedFile, name: str) -> str:
    """Return a name without the file's module: `pay.charge` is `charge` in pay.py."""
    return name.removeprefix(f"{Path(file.path).stem}.")


def _covers(tie: Tie, path: str, symbol: str) -> bool:
    is_whole = not tie.symbol and tie.watches == Tie.Watches.CHANGE
    return tie.path == path and (is_whole or _unqualified(tie.symbol) == _unqualified(symbol))


def _no_such_symbol(file: TiedFile, symbol: str) -> str:
    if lacks_grammar(file.path, file.source()):
        return f"The grammar for {file.path} is not installed, so all of it is watched."
    names = definitions.near(symbol, file.outline, file.source())
    offer = f" Did you mean {', '.join(names)}?" if names else ""
    return f"{file.path} defines no {symbol}, so all of it is watched.{offer}"
