"""Detects conflicts between rules, decisions and notes when they are saved."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from django.db.models import Q, QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from memory.access.actors import ActorKind
from memory.core import limits
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Project, Status
from memory.models.entries import CURRENT, scope_of
from memory.rules.models.conflicts import Conflict, is_order, open_conflicts
from memory.search import keywords

KINDS = (Kind.RULE, Kind.DECISION)
KEEP = Conflict.Resolution.KEEP
MAX_PER_ENTRY = 3

# A larger batch is a bulk import, and comparing it with notes too would double its time.
MAX_AGAINST_NOTES = 100
# Each fact costs a search, so those that arrive in greater numbers are not compared.
MAX_FACTS = 20
FACTS_COMPARED = 20

_Pair = tuple[int, int]


def check(writes: Sequence[EntryWrite]) -> None:
    """Record the conflicts of entries that were just saved. Call in the same transaction."""
    by_scope = defaultdict(list)
    for entry in (write.entry for write in writes if not write.compared):
        if (entry.kind in KINDS or len(writes) == 1 or entry.disputed) and _may_clash(entry):
            by_scope[entry.scope].append(entry)
        elif entry.disputed:
            _conflicts_of([entry.pk]).filter(resolution="").delete()
    for saved in by_scope.values():
        claims = {entry.pk: entry for entry in saved if _is_instruction(entry)}
        _record(saved, (_clashes(claims) if claims else {}) | _changed_facts(saved))


class ConflictBatch:
    """Finds the conflicts of many new entries before the write lock is taken to save them."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        # Unsaved entries have no primary keys, so they get negative ones, which no row has.
        claims = (entry for entry in entries if entry.kind in KINDS and _is_instruction(entry))
        self.new = {-n: entry for n, entry in enumerate(claims, 1)}
        self.found: dict[_Pair, str] = {}
        shared = {key: entry for key, entry in self.new.items() if not entry.project_id}
        for scope in {entry.scope for entry in self.new.values()}:
            own = {key: entry for key, entry in self.new.items() if entry.scope == scope}
            self.found |= _clashes(own if own.keys() & shared.keys() else shared | own)
        # Unsaved entries cannot be hashed.
        self._identities = set(map(id, self.new.values()))

    def covers(self, entry: Entry) -> bool:
        """Return whether this entry was compared here, so that saving it need not do so again."""
        return id(entry) in self._identities

    def record(self) -> None:
        """Save the conflicts, in the transaction that saved the entries.

        Each pair is compared again, because the other entry may have changed or gone meanwhile.
        """
        # Imported late: hooks save entries too, and its patterns are slow to compile.
        from memory.language import claims, clashes

        others = Entry.objects.active().in_bulk([old for old, _ in self.found if old > 0])
        found = {}
        for keys in self.found:
            old, new = (self.new.get(key) or others.get(key) for key in keys)
            if old and new and old.pk and new.pk:
                words = (entry.text[: claims.READ_CHARS] for entry in (new, old))
                if kind := clashes.between(*words):
                    found[old.pk, new.pk] = kind
        _record([entry for entry in self.new.values() if entry.pk], found)


def reaffirm(entry: Entry) -> None:
    """Make the entry the newer side of its conflicts, because a person has just repeated it."""
    for conflict in open_conflicts(entry):
        if conflict.old_id == entry.pk and conflict.new.status == Status.ACTIVE:
            conflict.old, conflict.new = conflict.new, conflict.old
            conflict.created_at = timezone.now()
            conflict.save()


def _may_clash(entry: Entry) -> bool:
    is_statement = entry.kind in (*KINDS, Kind.NOTE)
    return is_statement and not (entry.is_warning or entry.is_outside) and entry.status in CURRENT


def _is_instruction(entry: Entry) -> bool:
    """Return whether the entry says what to do, and so can contradict a rule."""
    return _may_clash(entry) and (entry.kind in KINDS or is_order(entry.text))


def _changed_facts(saved: list[Entry]) -> dict[_Pair, str]:
    """Find the entries in the same pool that give another value for a fact in `saved`."""
    # Imported late: hooks save entries too, and its patterns are slow to compile.
    from memory.language import facts

    found: dict[_Pair, str] = {}
    for entry in saved if len(saved) <= MAX_FACTS else ():
        if facts.stated_in(entry.text):
            among = Entry.objects.active().filter(scope=entry.scope, kind__in=(*KINDS, Kind.NOTE))
            near = (
                hit.entry
                for hit in keywords.search(entry.text, among.exclude(pk=entry.pk), FACTS_COMPARED)
            )
            older = [
                old.pk
                for old in near
                if _share_a_subject(old, entry) and facts.contradict(old.text, entry.text)
            ]
            newest = sorted(older, reverse=True)[:MAX_PER_ENTRY]
            found |= {(key, entry.pk): Conflict.Clash.CONTRADICTS for key in newest}
    return found


def _share_a_subject(old: Entry, new: Entry) -> bool:
    """Return whether two facts can be about the same thing.

    A timeout may be 5 seconds in one file, or under one title, and 30 in another.
    """
    has_other_files = old.files and new.files and set(old.files).isdisjoint(new.files)
    has_other_title = old.title and new.title and old.title != new.title
    return _may_clash(old) and not (has_other_files or has_other_title)


def _clashes(own: dict[int, Entry]) -> dict[_Pair, str]:
    """Return the kind of each conflict, by the primary keys of its older and newer entry."""
    # Imported late: hooks save entries too, and its patterns are slow to compile.
    from memory.language import claims, clashes

    index, saved = clashes.ClashIndex(), list(own.values())
    found: dict[_Pair, str] = {}
    may_clash = clashes.worth_reading([entry.text[: claims.READ_CHARS] for entry in saved])
    notes = {key for key, entry in own.items() if entry.kind == Kind.NOTE}
    for kind in (Kind.NOTE, *KINDS) if len(saved) <= MAX_AGAINST_NOTES else KINDS:
        others = Entry.objects.active().filter(scope__in=_visible_scopes(saved[-1]), kind=kind)
        others = others.exclude(is_warning=True).exclude(author_kind=ActorKind.OUTSIDE)
        newest = others.order_by("-updated_at").values_list("pk", Left("text", claims.READ_CHARS))
        for key, words in reversed(list(newest[: limits.RIVALS + len(saved)])):
            if key not in own and (kind in KINDS or is_order(words)) and may_clash(words):
                index.add(key, words)
                notes.update([key] if kind == Kind.NOTE else [])
    for own_key, entry in own.items():
        words, is_active = entry.text[: claims.READ_CHARS], entry.status == Status.ACTIVE
        # A proposal or a note that only repeats a rule is not a conflict.
        met = (
            (key, kind)
            for key, kind in index.clashes(words)
            if kind == clashes.CONTRADICTS or (is_active and notes.isdisjoint([key, own_key]))
        )
        found |= {(key, own_key): kind for key, kind in islice(met, MAX_PER_ENTRY)}
        if is_active:
            index.add(own_key, words)
    return found


def _visible_scopes(entry: Entry) -> list[str]:
    projects = (
        [entry.project_id] if entry.project_id else Project.objects.values_list("pk", flat=True)
    )
    return [scope_of(entry.owner_id, None), *projects]


def _record(saved: list[Entry], found: dict[_Pair, str]) -> None:
    fresh = {frozenset(pair): pair for pair in found}
    involved = {key for pair in found for key in pair}
    revised = [entry.pk for entry in saved if entry.revision > 1]
    for known in _conflicts_of(revised).select_related("old", "new") if revised else ():
        pair = frozenset([known.old_id, known.new_id])
        if known.basis == _basis(known.old, known.new) and known.resolution in ("", KEEP):
            # Neither text has changed, so keep the conflict with its order and resolution.
            fresh.pop(pair, None)
            involved |= pair
        elif pair in fresh or not known.resolution:
            known.delete()
    if not involved:
        return
    entries = Entry.objects.only("fingerprint", "status", "updated_at").in_bulk(involved)
    Conflict.objects.bulk_create(
        [_new_conflict(entries[old], entries[new], found[old, new]) for old, new in fresh.values()],
        ignore_conflicts=True,
    )
    Entry.objects.filter(pk__in=involved).update(disputed=True)
    for entry in saved:
        entry.disputed |= entry.pk in involved


def _new_conflict(old: Entry, new: Entry, kind: str) -> Conflict:
    # An import or a late distillation may bring in what was said long ago.
    # A date in the future is a wrong clock's, and says nothing of the order.
    if timezone.now() >= old.updated_at > new.updated_at and new.status == Status.ACTIVE:
        old, new = new, old
    return Conflict(old=old, new=new, kind=kind, basis=_basis(old, new))


def _basis(one: Entry, other: Entry) -> str:
    return "".join(sorted([one.fingerprint, other.fingerprint]))


def _conflicts_of(keys: list[int]) -> QuerySet[Conflict]:
    return Conflict.objects.filter(Q(old__in=keys) | Q(new__in=keys))
