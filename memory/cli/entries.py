"""The arguments and the output that the `remember` and `context` commands share."""

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from memory import serializers
from memory.cli.arguments import AS, Arg, Either, flag, repeated, text_or_stdin
from memory.cli.output import Output, facts, indented
from memory.cli.several import Several
from memory.core import caller, text, truncation
from memory.entries import creation, overruled, quotes, selectors
from memory.entries.selectors import conflict_marks, open_conflicts
from memory.models import Entry, Kind, Revision, Status
from memory.models.entries import Outcome
from memory.projects import places, scope

CONFLICTS_SHOWN = 3
LISTED_BYTES = 1_000
REFS = Several(
    "ref",
    lambda _, ref: selectors.get(ref),
    metavar="ID",
    help="An entry's id, or either end of it.",
)
POOL = Either(
    Arg(
        "--user",
        dest="pool",
        action="store_const",
        const="user",
        help="The user pool, for all your projects.",
    ),
    Arg(
        "--project", dest="pool", action="store_const", const="project", help="This project's pool."
    ),
)
KIND = Arg("--kind", help=f"One of {', '.join(Kind.values)}.")
STATUS = Arg("--status", help=f"One of {', '.join(Status.values)} or all (default active).")
WHY = Arg("--why", "--reason", metavar="TEXT", help="The reason for it.")
QUOTE = Arg(
    "--quote",
    metavar="WORDS",
    help="For an agent: what the user typed in this session, which makes this their word.",
)
SUPERSEDES = Arg("--supersedes", metavar="ID", help="The entry that it replaces.")
DRAFT = (
    Arg("text", nargs="?", metavar="TEXT", help="What to remember; - reads standard input."),
    POOL,
    repeated("--tag", "TAG", "A tag."),
    Arg("--tags", default="", metavar="A,B", help="Tags, with commas between."),
    KIND,
    Arg("--title", help="A short heading."),
    flag("--pin", help="Send it to every session."),
    flag("--local", help="Never sync or export it."),
    repeated("--file", "PATH[:SYMBOL]", "Code that it is about, and goes stale with."),
    Arg("--agent", default="", help="The agent that did it, such as codex."),
    Arg("--action", default="", help="What was done, such as refactored. It makes this activity."),
    WHY,
    Arg("--outcome", default="", help=f"One of {', '.join(Outcome.values)}."),
    SUPERSEDES,
    QUOTE,
    AS,
)
FILTERS = (
    POOL,
    Arg("--kind", help=f"One of {', '.join(Kind.values)} or all."),
    repeated("--tag", "TAG", "Only with this tag."),
    Arg("--author", help="Only by an author whose name holds this."),
    Arg("--file", metavar="PATH", help="Only about this file, or those in this folder."),
    Arg("--agent", help="Only by this agent."),
    Arg("--action", help="Only with this action."),
    Arg("--outcome", help=f"One of {', '.join(Outcome.values)}."),
    Arg("--since", metavar="TIME", help="From this time on: 2h, 7d, yesterday, 2026-01-31…"),
    Arg("--until", metavar="TIME", help="Up to this time, or to the end of this day."),
    flag("--pinned", help="Only pinned ones."),
    STATUS,
)


def remember(out: Output, args: Namespace) -> None:
    """Save the entry that the arguments describe, and report it."""
    typed = text_or_stdin(args.text)
    here = scope.resolve(args.acting_as)
    draft = creation.EntryDraft(
        typed,
        pool=args.pool,
        kind=args.kind or "",
        title=args.title or "",
        tags=[*(args.tag or ()), *args.tags.split(",")],
        files=listed_files(here.place, args.file or []),
        pinned=args.pin,
        local=args.local,
        agent=args.agent,
        action=args.action,
        why=args.why or "",
        outcome=args.outcome,
    )
    old = selectors.get(args.supersedes) if args.supersedes else None
    actor = quotes.on_users_word(here.actor, here.place, args.quote, wording=typed, target=old)
    result = creation.remember(actor, here.place, draft, old)
    entry = result.entry
    verb = "Remembered" if result.created else "Already remembered"
    out.confirm(
        {**serializers.entry(entry), "created": result.created}, f"{verb}: {summary(entry)}"
    )
    advise(out, entry, typed, result.warnings)


def advise(out: Output, entry: Entry, typed: str, warnings: Sequence[str]) -> None:
    """Print what the author should know about an entry that was just saved."""
    for warning in warnings:
        out.warn(warning)
    if "[redacted:" in entry.text and "[redacted:" not in typed:
        out.warn("A secret was removed from the text before it was stored.")
    if entry.kind == Kind.HISTORY and not entry.keeper:
        out.warn("It is in no agent's history. Set AISQUARE_NAME, or give --tag agent:NAME.")
    for conflict in open_conflicts(entry)[:CONFLICTS_SHOWN]:
        other = conflict.other(entry)
        out.hint(f"It {conflict.kind} {other}. See `aisquare rule conflicts`.")
    if entry.status == Status.PROPOSED:
        out.hint(f"It applies once a person runs `aisquare context approve {entry.short_id}`.")
    if entry.quote and entry.local:
        out.hint(f"The user can share it with `aisquare context edit {entry.short_id} --no-local`.")


def filters(args: Namespace, place: places.Place) -> selectors.EntryFilters:
    file = project_paths(place, [args.file])[0] if args.file else None
    return selectors.EntryFilters(
        args.pool,
        args.kind,
        args.status,
        args.tag or (),
        args.author,
        file,
        args.pinned,
        agent=args.agent,
        action=args.action,
        outcome=args.outcome,
        since=args.since,
        until=args.until,
    )


def listed_files(place: places.Place, typed: Iterable[str]) -> list[str]:
    """Return the paths that --file names.

    One value may list several with commas, unless a file has that very name.
    """
    names: list[str] = []
    for value in typed:
        parts = value.split(",")
        is_list = len(parts) > 1 and all("." in part or "/" in part for part in parts)
        if is_list:
            caller.current().require_own_process()
            is_list = not os.path.lexists(caller.current().path(value))
        names += [part.strip() for part in parts] if is_list else [value]
    return project_paths(place, names)


def project_paths(place: places.Place, typed: Iterable[str]) -> list[str]:
    """Return paths from the top of the checkout, so that they mean the same in every clone."""
    paths = ((name, Path(os.path.normpath(caller.current().path(name)))) for name in typed)
    return [
        path.relative_to(place.top).as_posix() if path.is_relative_to(place.top) else name
        for name, path in paths
    ]


def summary(entry: Entry) -> str:
    """Return an entry as one line of a list."""
    marks = [entry.pool]
    if entry.kind != Kind.NOTE:
        marks.append(entry.kind)
    if entry.pinned:
        marks.append("pinned")
    if entry.status != Status.ACTIVE:
        marks.append(entry.status)
    if entry.local:
        marks.append("local")
    marks += entry.action_marks or (["failed attempt"] if entry.outcome == Outcome.FAILED else [])
    if entry.author_kind in ("agent", "remote"):
        marks.append(f"by {entry.author}")
    if entry.writer != "user" and entry.is_approved:
        marks.append("approved by user")
    marks += [entry.writer] if entry.is_outside or entry.writer.startswith("teammate ") else []
    marks += conflict_marks(entry)
    if entry.stale_reason:
        marks.append(f"stale: {entry.stale_reason}")
    elif entry.moved_to:
        marks.append(f"its code is now in {entry.moved_to}")
    shown = truncation.cut(
        text.one_line(entry.words), LISTED_BYTES, truncation.command_for(entry.uid)
    )
    if entry.is_logged:
        marks.append(text.ago(entry.created_at))
        if entry.files:
            shown += f" [{text.shorten(', '.join(entry.files), 120)}]"
    tags = "".join(f" #{tag}" for tag in entry.tags)
    return f"{entry.short_id}  ({', '.join(marks)}) {shown}{tags}"


def details(entry: Entry) -> Iterator[str]:
    """Yield the lines of `context show`."""
    session = f" (session {entry.session_id[:8]})" if entry.session_id else ""
    flags = [name for name in ("pinned", "local") if getattr(entry, name)]
    yield from facts(
        [
            ("id", entry.uid),
            ("title", entry.heading),
            ("kind", ", ".join([entry.kind, *flags])),
            ("pool", entry.project.name if entry.project else "user"),
            ("status", entry.status + (", not reviewed" if entry.needs_review else "")),
            ("stale", entry.stale_reason),
            ("replaced by", entry.superseded_by and entry.superseded_by.short_id),
            ("clash", overruled.notice(entry)),
            ("conflict", "; ".join(conflict_marks(entry, label=""))),
            ("author", f"{entry.author}{session}, through {entry.source}"),
            ("quote", entry.shown_quote),
            ("from", entry.origin or entry.event_uid),
            ("task", entry.task_uid),
            ("agent", entry.agent),
            ("action", entry.action),
            ("outcome", entry.outcome),
            ("tags", ", ".join(entry.tags)),
            ("files", ", ".join(entry.files)),
            ("tied to", entry.tied_to != entry.files and ", ".join(entry.tied_to)),
            ("created", f"{entry.created_at:%Y-%m-%d %H:%M} UTC"),
            ("updated", entry.revision > 1 and f"{entry.updated_at:%Y-%m-%d %H:%M} UTC"),
        ]
    )
    yield f"\n{entry.text}"
    if entry.why:
        yield f"\nWhy: {entry.why}"


def history(revisions: Iterable[Revision]) -> Iterator[str]:
    """Yield the lines of `context history`, with what each revision changed."""
    before: dict[str, object] = {}
    for revision in revisions:
        moment = f"{revision.created_at:%Y-%m-%d %H:%M} UTC"
        # Its author lost a conflict between machines, and overruled nobody.
        has_lost = revision.action == "overruled"
        verb = "overruled, as written" if has_lost else revision.action
        yield f"{revision.number}  {moment}  {verb} by {revision.author}"
        now = revision.shown_attributes | {"text": revision.text}
        for name, value in now.items():
            is_new = value != before.get(name) and (before or value)
            if is_new or (has_lost and name == "text"):
                shown = ", ".join(value) if isinstance(value, list) else str(value)
                yield f"  {name}: {indented(shown)}"
        before = now
