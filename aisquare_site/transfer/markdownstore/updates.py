"""Updates an entry from its file, within the rights of whoever imports it."""

from collections.abc import Collection

from aisquare_site.transfer.markdownstore import entryfiles
from memory.access.actors import Actor, ActorKind
from memory.core import intake
from memory.entries import imports, storage
from memory.exchange import bundles, parts
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Pool, Status
from memory.projects.scope import Scope
from memory.rules import services as rules

OF_ENTRY = ("kind", "tags", "files", "status", "pinned", "local", "why", entryfiles.TEXT)
# The values that reach every session, block tool calls, or reach other projects.
PRIVILEGES = {"pinned": True, "blocks": True, "pool": Pool.USER.value}


def granted(written: entryfiles.Fields, now: entryfiles.Fields) -> set[str]:
    """Return the privileges that a file gives to an entry that lacks them."""
    return {
        name for name, privilege in PRIVILEGES.items() if written[name] == privilege != now[name]
    }


def untrusted(written: entryfiles.Fields, now: entryfiles.Fields) -> entryfiles.Fields:
    """Return the file's fields without the privileges that need `--trust`.

    A blocking rule also loses `blocks` if its globs change, as it would then block something else.
    """
    withheld = granted(written, now)
    if any(written[name] != now[name] for name in ("on_path", "on_command")):
        withheld.add("blocks")
    return written | {name: entryfiles.DEFAULTS[name] for name in withheld}


def build(here: Scope, document: entryfiles.EntryDocument) -> EntryWrite:
    """Return a new entry for the file, checked and redacted but not saved."""
    entry = Entry(owner_id=here.actor.user_id, source="import", uid=document.fields["id"])
    if created := document.fields["created"]:
        entry.created_at = entry.updated_at = min(imports.moment(created), entry.created_at)
    return assign(here, entry, document, document.fields)


def assign(
    here: Scope, entry: Entry, document: entryfiles.EntryDocument, names: Collection[str]
) -> EntryWrite:
    """Copy the fields in `names` from the file to the entry, without saving it."""
    fields, words, write = document.fields, entry.words, EntryWrite(entry, here.place)
    for name in OF_ENTRY:
        if name in names:
            setattr(entry, name, fields[name])
    if "title" in names:
        entry.packed_title = fields["title"]
    if "pool" in names:
        entry.project_id = here.place.project.pk if fields["pool"] == Pool.PROJECT else None
    if entry.kind == Kind.PAGE:
        part = {name: fields[name] for name in entryfiles.OF_PAGE if name in names}
        parts.of(Kind.PAGE).assign(entry, part)
    if entry.kind == Kind.SKILL and entryfiles.ASSETS in names:
        text = fields[entryfiles.TEXT] if entryfiles.TEXT in names else entry.text
        manifest = bundles.BundleFile(bundles.MANIFEST, f"{text}\n".encode())
        write.attachments = bundles.checked([manifest, *document.assets]) if entry.title else ()
    if storage.normalise(entry).words != words or not entry.pk:
        _sign(here.actor, entry, fields)
    if entry.is_standing and not here.actor.is_person:
        entry.status = Status.PROPOSED
    if entry.status != Status.SUPERSEDED:
        entry.superseded_by = None
    return write


def attach(actor: Actor, entry: Entry, fields: entryfiles.Fields, names: Collection[str]) -> None:
    """Save the entry's side tables. Call after the entry is saved."""
    if entry.kind == Kind.RULE and (
        said := {n: fields[n] for n in entryfiles.OF_RULE if n in names}
    ):
        rule = rules.configure(actor, entry, **said)
        if rule.pk:
            entry.rule = rule
    if entry.kind == Kind.PAGE and "links" in names:
        links = [link.partition(" ")[::2] for link in fields["links"]]
        parts.of(Kind.PAGE).replace([(entry, {"links": links})])


def _sign(actor: Actor, entry: Entry, fields: entryfiles.Fields) -> None:
    """Set the entry's author. Only in a person's import may the file name another author."""
    storage.sign(entry, actor)
    entry.origin = ""
    if actor.is_person and (fields["author"] or fields["author_kind"]):
        kind = fields["author_kind"] or ActorKind.REMOTE
        entry.author_kind = intake.choice(kind, "author kind", imports.AUTHOR_KINDS)
        entry.author = intake.line(fields["author"], "author", most=255) or entry.author_kind
