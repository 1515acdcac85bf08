"""Updates a skill's row and files whenever its entry is saved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from django.db.models import Q, QuerySet

from memory.access.actors import Actor
from memory.core import intake, limits, text, textfiles
from memory.core.errors import AisquareError
from memory.entries import storage
from memory.exchange import bundles, frontmatter
from memory.exchange.bundles import MANIFEST, BundleFile
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Status
from memory.models.entries import EntryQuerySet
from memory.skills import manifests
from memory.skills.models import Skill, SkillFile


@contextmanager
def while_saving(actor: Actor, writes: Sequence[EntryWrite]) -> Iterator[None]:
    """Check the skills' files, and save them once the block has saved their entries."""
    names: set[tuple[str, str]] = set()
    bundled = []
    for write in writes:
        entry = write.entry
        if files := _files_for(entry, write.attachments, names):
            names.add((entry.scope, entry.title))
            bundled.append((entry, files))
    yield
    for entry, files in bundled:
        _write(actor, entry, files)


def files_of(entry: Entry, revision: int | None = None) -> list[BundleFile]:
    """Return a skill's files as of a revision, by default the current one."""
    rows = _rows(entry, revision or entry.revision)
    return sorted(map(_as_file, rows), key=lambda file: file.path)


def namesakes(entry: Entry) -> EntryQuerySet:
    """Return the other skills of the entry's pool that have its name."""
    alike = Entry.objects.filter(skill__name=entry.title, scope=entry.scope, kind=Kind.SKILL)
    return alike.exclude(pk=entry.pk)


def earner_name(name: str) -> str:
    """Return an agent's name in the form that `Skill.earned_by` holds."""
    return text.folded(intake.line(name, "author"))[: limits.NAME_CHARS]


def text_of(manifest: BundleFile) -> str:
    """Return an entry's text from a SKILL.md that is being added."""
    return intake.prose(manifest.decoded().text, MANIFEST, required=True)


def stored_text_of(manifest: BundleFile) -> str:
    """Like `text_of`, but never refuse the encoding: stores hold skills in legacy code pages."""
    return intake.prose(textfiles.decode_lossy(manifest.content), MANIFEST, required=True)


def _files_for(
    entry: Entry, given: Sequence[BundleFile], names: set[tuple[str, str]]
) -> Sequence[BundleFile]:
    files = given or (files_of(entry, entry.revision - 1) if entry.pk else [])
    if not files:
        return _files_from_text(entry, names)
    if not given:
        files = _files_after_edit(entry, files)
    if entry.status == Status.ACTIVE and (other := namesakes(entry).active().first()):
        message = f"This pool has a skill {entry.title} already: {other.short_id}. Remove it first."
        raise AisquareError("invalid_state", message, other.uid)
    return files


def _files_from_text(entry: Entry, names: set[tuple[str, str]]) -> list[BundleFile]:
    """Return the files for an entry whose text is a whole SKILL.md, which makes it a skill.

    An export of entries holds skills in that form.
    """
    with suppress(AisquareError):
        manifests.validate(entry.text)
        name = manifests.checked_name(manifests.stated_name(entry.text) or entry.title)
        is_taken = namesakes(Entry(scope=entry.scope, title=name)).active().exists()
        if not is_taken and (entry.scope, name) not in names:
            entry.title = name
            return [BundleFile(MANIFEST, f"{entry.text}\n".encode())]
    return []


def _files_after_edit(entry: Entry, files: Sequence[BundleFile]) -> Sequence[BundleFile]:
    """Return the files after an edit of the entry.

    Text without front matter replaces only the body of SKILL.md.
    """
    manifest, name = bundles.manifest_in(files), Skill.objects.get(entry=entry).name
    before = stored_text_of(manifest)
    head = frontmatter.split(f"{before}\n").head
    if not frontmatter.split(entry.text).head:
        entry.text = head + entry.text
    if entry.text != before and frontmatter.split(head).string("description"):
        manifests.validate(entry.text)
    stated = manifests.stated_name(entry.text)
    if stated and stated != manifests.stated_name(before):
        entry.title = stated
    elif stated and entry.title != name:
        message = "A skill's title is its name. To rename it, edit the `name:` line of its text."
        raise AisquareError("invalid_value", message, entry.uid)
    manifests.checked_name(entry.title)
    if entry.text == before:
        return files
    storage.refuse_twin(storage.normalise(entry))
    try:
        content = manifest.decoded().encode(f"{entry.text}\n")
    except AisquareError:
        content = f"{entry.text}\n".encode()
    return [replace(file, content=content) if file is manifest else file for file in files]


def _write(actor: Actor, entry: Entry, files: Sequence[BundleFile]) -> None:
    said = manifests.read(entry.text, entry.title)
    values = {"name": said.name, "description": said.description, "cues": said.cues}
    earner = {"earned_by": earner_name(actor.label), "earned_in": actor.session_id}
    entry.skill, _ = Skill.objects.update_or_create(values, values | earner, entry=entry)
    current = {_as_file(row): row.pk for row in _rows(entry, entry.revision)}
    dropped = [current[file] for file in current.keys() - set(files)]
    SkillFile.objects.filter(pk__in=dropped).update(dropped_in=entry.revision)
    SkillFile.objects.bulk_create(
        SkillFile(skill=entry.skill, added_in=entry.revision, **vars(file))
        for file in files
        if file not in current
    )


def _rows(entry: Entry, revision: int) -> QuerySet[SkillFile]:
    still = Q(dropped_in=None) | Q(dropped_in__gt=revision)
    return SkillFile.objects.filter(still, skill__entry=entry, added_in__lte=revision)


def _as_file(row: SkillFile) -> BundleFile:
    return BundleFile(row.path, bytes(row.content), row.executable, row.redacted)
