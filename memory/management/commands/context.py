"""The `context` command: list, search, edit and move entries."""

import json
from argparse import BooleanOptionalAction, Namespace

from memory import discovery
from memory.access import actors
from memory.cli import editor, entries, overview, purge
from memory.cli.arguments import (
    Arg,
    action,
    flag,
    limit,
    positive,
    repeated,
    text_or_stdin,
)
from memory.cli.base import AisquareCommand
from memory.cli.entries import REFS
from memory.core import limits, text, textfiles
from memory.core.errors import AisquareError
from memory.entries import edits, imports, overviews, quotes, selectors
from memory.exchange import formats, markdown, parts
from memory.models.entries import AUTOMATIC, OUTSIDE
from memory.projects import freshness, scope, traffic
from memory.search.keywords import search


class Command(AisquareCommand):
    help = "List, search, edit and move what is remembered."

    @action(
        "List the user pool and this project's, oldest first, or with --limit newest first.",
        "context list --kind activity --since 7d --limit 10",
        *entries.FILTERS,
        limit(None),
    )
    def list_(self, args: Namespace) -> None:
        here = scope.resolve()
        filters = entries.filters(args, here.place)
        among = selectors.matching(here.actor, here.place.project, filters)
        oldest_first = selectors.listed(among, filters).order_by("created_at", "pk")
        chosen = oldest_first.reverse()[: args.limit] if args.limit else oldest_first
        rows = freshness.looked_at(chosen.iterator(freshness.BATCH), here.place)
        self.out.show(map(discovery.serialize, rows), map(entries.summary, rows))
        if oldest_first.exists():
            return
        if among.exists():
            self.out.hint(
                "There is only activity, pages or outside text. Add `--kind all` to see it."
            )
        elif filters != selectors.EntryFilters():
            self.out.hint("No entry passes those filters.")
        else:
            self.out.hint('Nothing here yet. Add something with `aisquare remember "…"`.')

    @action(
        "Sum up the memory: counts, agents, tags, files, decisions and failed attempts.",
        "context summary --since 7d",
        *entries.FILTERS,
    )
    def summary_(self, args: Namespace) -> None:
        here = scope.resolve()
        among = selectors.matching(
            here.actor, here.place.project, entries.filters(args, here.place)
        )
        found = overviews.summarise(here.place.project, among)
        self.out.show(found, overview.lines(found))

    @action(
        "Keep a fact; the same as `remember`.", 'context add "Prices are cents"', *entries.DRAFT
    )
    def add(self, args: Namespace) -> None:
        entries.remember(self.out, args)

    @action(
        "Find entries by their words, best first.",
        'context search "how do we deploy?"',
        Arg("query", nargs="+", metavar="QUERY", help="Words, identifiers or a whole question."),
        *entries.FILTERS,
        limit(20),
    )
    def search(self, args: Namespace) -> None:
        here = scope.resolve()
        among = selectors.searched(
            here.actor, here.place.project, entries.filters(args, here.place)
        )
        hits = search(" ".join(args.query), among, args.limit, here.place)
        traffic.record_lookup(here, "search", (hit.entry for hit in hits))
        self.out.show(hits, (entries.summary(hit.entry) for hit in hits))
        if not hits:
            self.out.hint("No entry holds those words.")

    @action("Show one entry whole.", "context show 1bcfc0", REFS.to_read())
    def show(self, args: Namespace) -> None:
        entry = selectors.get(args.ref)
        if entry.tied_to or not actors.from_environment().is_person:
            here = scope.resolve()
            freshness.look([entry], here.place)
            traffic.record_lookup(here, "read by its id", [entry])
        self.out.show(entry, entries.details(entry))

    @action(
        "Change an entry by flags, or with none in your editor.",
        'context edit 1bcfc0 --text "Staging is on port 8081" --add-tag infra',
        REFS,
        Arg("--text", help="The new text; - reads standard input."),
        Arg("--title", help="The new title."),
        entries.WHY,
        entries.KIND,
        entries.POOL,
        repeated("--tag", "TAG", "Replace the tags."),
        repeated("--add-tag", "TAG", "Add a tag."),
        repeated("--remove-tag", "TAG", "Remove a tag."),
        repeated("--file", "PATH[:SYMBOL]", "Replace the code that it is about."),
        Arg("--pin", action=BooleanOptionalAction, help="Send it to every session, or stop."),
        Arg(
            "--local",
            action=BooleanOptionalAction,
            help="Never sync or export it, or stop.",
        ),
        entries.QUOTE,
    )
    def edit(self, args: Namespace) -> None:
        here, entry = scope.resolve(), selectors.get(args.ref)
        changes = edits.EntryChanges(
            text=args.text and text_or_stdin(args.text),
            title=args.title,
            why=args.why,
            kind=args.kind,
            pool=args.pool,
            tags=args.tag,
            files=args.file and entries.listed_files(here.place, args.file),
            pinned=args.pin,
            local=args.local,
            add_tags=args.add_tag or (),
            remove_tags=args.remove_tag or (),
        )
        warnings: list[str] = []
        if changes == edits.EntryChanges():
            with editor.editing(entry.text) as changes.text:
                entry = edits.edit(
                    here.actor, entry, changes, here.place, entry.revision, warnings=warnings
                )
        else:
            actor = quotes.for_edit(here.actor, here.place, args.quote, entry, changes)
            entry = edits.edit(actor, entry, changes, here.place, warnings=warnings)
        self.out.confirm(entry, f"Saved: {entries.summary(entry)}")
        for warning in warnings:
            self.out.warn(warning)

    @action("Move an entry to the user pool, for every project.", "context promote 1bcfc0", REFS)
    def promote(self, args: Namespace) -> None:
        warnings: list[str] = []
        entry = edits.promote(scope.resolve().actor, selectors.get(args.ref), warnings=warnings)
        self.out.confirm(entry, f"Promoted: {entries.summary(entry)}")
        for warning in warnings:
            self.out.warn(warning)

    @action("Accept an entry or a rule that an agent saved.", "context approve 1bcfc0", REFS)
    def approve(self, args: Namespace) -> None:
        entry = edits.approve(scope.resolve().actor, selectors.get(args.ref))
        self.out.confirm(entry, f"Approved: {entries.summary(entry)}")

    @action(
        "Remove entries; `restore` brings them back.",
        "context remove 1bcfc0 7yr4a37v",
        REFS,
        entries.QUOTE,
    )
    def remove(self, args: Namespace) -> None:
        here, entry = scope.resolve(), selectors.get(args.ref)
        actor = quotes.on_users_word(here.actor, here.place, args.quote, target=entry)
        entry = edits.remove_or_undo(actor, entry)
        self.out.confirm(
            {"removed": entry.uid},
            f"Removed. To undo: aisquare context restore {entry.short_id}",
        )

    @action(
        "Bring back a removed entry, or an earlier revision.",
        "context restore 1bcfc0 --revision 2",
        REFS,
        Arg("--revision", type=positive, metavar="N", help="A number from `context history`."),
    )
    def restore(self, args: Namespace) -> None:
        entry = edits.restore(scope.resolve().actor, selectors.get(args.ref), args.revision)
        self.out.confirm(entry, f"Restored: {entries.summary(entry)}")

    @action("Show who changed an entry, when and how.", "context history 1bcfc0", REFS.to_read())
    def history(self, args: Namespace) -> None:
        revisions = list(selectors.get(args.ref).revisions.all())
        self.out.show(revisions, entries.history(revisions))

    @action(
        "Erase entries, prompts or transcripts for good. Offer their copies, and name the rest.",
        "context purge 1bcfc0 --with-copies",
        Arg(
            "refs",
            nargs="+",
            metavar="ID",
            help="The id of an entry, a transcript, or a prompt from `log`.",
        ),
        flag("--with-copies", help="Also erase your entries, prompts and turns that say the same."),
        flag("-y", "--yes", help="Do not ask first."),
    )
    def purge(self, args: Namespace) -> int:
        self.out.caller.require_own_process()
        return purge.run(self.out, args.refs, with_copies=args.with_copies, yes=args.yes)

    @action(
        "Add entries from Markdown bullets or a JSON array.",
        "context import notes.md",
        Arg("file", metavar="FILE", help="The file; - reads standard input."),
    )
    def import_(self, args: Namespace) -> None:
        who = self.out.caller
        who.require_own_process()
        if args.file == "-":
            file = textfiles.decode(who.read_stdin(), "standard input")
        else:
            file = textfiles.read(who.path(args.file), limits.IMPORT_BYTES, may_wait=True)
        records, here = formats.parse(file.text, args.file), scope.resolve()
        with self.out.progress("Importing", len(records)) as advance:
            done = imports.import_records(here.actor, here.place, records, advance)
        known = f" {done.known:,} were there already." if done.known else ""
        self.out.confirm(
            {"imported": done.created, "skipped": done.known},
            f"Imported {text.count(done.created, 'entry', 'entries')}.{known}",
        )

    @action(
        "Write the user pool and this project's to a file, without local or automatic entries.",
        "context export memory.md",
        Arg("file", nargs="?", metavar="FILE", help="Where to write (default: standard output)."),
        Arg("--format", choices=["md", "json"], help="By default md, or json for a .json file."),
    )
    def export(self, args: Namespace) -> None:
        who = self.out.caller
        who.require_own_process()
        here = scope.resolve()
        found = selectors.matching(
            here.actor, here.place.project, selectors.EntryFilters(status="active")
        )
        found = found.filter(local=False).exclude(AUTOMATIC | OUTSIDE)
        for app in parts.installed():
            if (left_out := found.filter(app.left_out())).exists():
                self.out.hint(app.left_out_hint)
                found = found.exclude(pk__in=left_out)
        rows = list(found.select_related("rule").order_by("created_at", "pk"))
        freshness.look(rows, here.place)
        named_json = (args.file or "").lower().endswith(".json")
        if (args.format or ("json" if named_json else "md")) == "json":
            items = [imports.to_json(row) for row in rows]
            body = json.dumps(items, indent=2, ensure_ascii=False) + "\n"
        else:
            body = markdown.dump(map(imports.to_record, rows))
        if args.file in (None, "-"):
            who.stdout.write(body)
            return
        try:
            textfiles.write_atomic(who.path(args.file), body.encode())
        except OSError as problem:
            message = f"Cannot write {args.file}: {problem.strerror}. Name another file."
            raise AisquareError("invalid_file", message, args.file) from None
        self.out.confirm(
            {"exported": args.file},
            f"Wrote {text.count(len(rows), 'entry', 'entries')} to {args.file}.",
        )
