"""The `wiki` subcommands that write or change a page."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from memory.cli import editor, entries
from memory.cli.arguments import Arg, Either, UsageError, action, flag, positive, repeated
from memory.cli.base import AisquareCommand
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.wiki import patches, properties, serializers, services, tables
from memory.wiki.cli import common
from memory.wiki.cli.common import BODY, CHANGING, PAGE, PAGES, SIGNED
from memory.wiki.models import LinkType, PageType

# For each of `wiki table`'s changes: the flags that it needs, and what it does with them.
TABLE_EDITS: dict[str, tuple[list[str], Callable[[tables.MarkdownTable, Namespace], str]]] = {
    "set": (["row", "col", "value"], lambda t, a: t.set(a.row, a.col, a.value)),
    "add-row": (["cells"], lambda t, a: t.add_row(common.cells(a.cells))),
    "rm-row": (["row"], lambda t, a: t.remove_row(a.row)),
    "add-col": (["name"], lambda t, a: t.add_column(a.name, a.at, a.align)),
    "rm-col": (["col"], lambda t, a: t.remove_column(a.col)),
    "rename-col": (["col", "name"], lambda t, a: t.rename_column(a.col, a.name)),
}
TARGET = Arg("target", metavar="TO", help="The page linked to, or the title of one to come.")


class WriteCommands(AisquareCommand):
    @action(
        "Write a page. [[Title]] in its text links to another.",
        "wiki new Checkout --type entity --body 'Takes the basket to the [[Gateway]].'",
        Arg("title", metavar="TITLE", help="What the page is called."),
        common.TYPE,
        BODY,
        *common.TAGS,
        common.ALIAS,
        common.TRACKED,
        repeated("--prop", "KEY=VALUE", "A property, for `wiki query`."),
        entries.POOL,
        flag("--local", help="Never sync or export it."),
        *SIGNED,
    )
    def new(self, args: Namespace) -> None:
        typed, wiki = common.body_or_stdin(self.out, args), common.wiki_for(args)
        draft = services.PageDraft(args.title, typed, args.type or PageType.CONCEPT, args.pool)
        draft.tags, draft.files = common.tags(args) or (), common.tracked(wiki, args) or ()
        draft.aliases, draft.local = args.alias or (), args.local
        if args.prop:
            draft.front_matter = properties.written("", properties.from_pairs(args.prop))
        common.confirm(
            self.out,
            wiki,
            "Wrote",
            services.create(wiki.actor, wiki.place, draft, wiki.warnings),
            typed,
        )

    @action(
        "Change a page by flags, or with none in your editor.",
        "wiki edit Checkout --file checkout.md --if-rev 3",
        PAGE,
        BODY,
        Arg("--title", help="The new title. Links follow."),
        common.TYPE,
        *common.TAGS,
        repeated("--add-tag", "TAG", "Add a tag."),
        repeated("--remove-tag", "TAG", "Remove a tag."),
        common.ALIAS,
        common.TRACKED,
        *CHANGING,
    )
    def edit(self, args: Namespace) -> None:
        typed, wiki = common.body(self.out, args), common.wiki_for(args)
        if args.file and not (typed or "").strip():
            message = f"{args.file} gave no text. To empty the page, pass --body ''."
            raise AisquareError("invalid_value", message)
        page, own = wiki.find(args.page), {"type": args.type, "aliases": args.alias}
        changes = edits.EntryChanges(
            text=typed,
            title=args.title,
            tags=common.tags(args),
            files=common.tracked(wiki, args),
            add_tags=args.add_tag or (),
            remove_tags=args.remove_tag or (),
            details={name: value for name, value in own.items() if value} or None,
        )
        if changes == edits.EntryChanges():
            old = page.entry.text
            with editor.editing(old.removesuffix("\n")) as edited:
                changes.text = edited if old.endswith("\n") else edited.removesuffix("\n")
                page = services.edit(wiki, page, changes, args.revision or page.entry.revision)
        else:
            page = services.edit(wiki, page, changes, args.revision)
        common.confirm(self.out, wiki, "Saved", page, changes.text)

    @action(
        "Replace what stands under one heading, and nothing else.",
        "wiki patch-section Checkout --section 'Open points' --body 'None.'",
        PAGE,
        Arg("--section", required=True, metavar="HEADING", help="The heading, or 'Outer > Inner'."),
        BODY,
        flag("--append", help="Add to the end of the section instead."),
        *CHANGING,
    )
    def patch_section(self, args: Namespace) -> None:
        if not (heading := args.section):
            raise UsageError("Name the heading with --section.")
        new = common.body_or_stdin(self.out, args)
        if not new.strip() and args.body is None:
            raise UsageError("Give the text by --body or --file. To empty it, pass --body ''.")
        self._rewrite(
            args, lambda old: patches.patch_section(old, heading, new, append=args.append), new
        )

    @action(
        "Replace a piece of text that the page has exactly once.",
        "wiki replace Gateway --find twice --replace 'three times'",
        PAGE,
        Arg("--find", required=True, metavar="TEXT", help="The exact text."),
        Arg("--replace", required=True, metavar="TEXT", help="What takes its place."),
        Either(
            Arg("--occurrence", type=positive, metavar="N", help="Which of several, from 1."),
            flag("--all", help="Replace every match."),
        ),
        *CHANGING,
    )
    def replace(self, args: Namespace) -> None:
        old, new = args.find, args.replace
        self._rewrite(
            args, lambda body: patches.replace(body, old, new, args.occurrence, every=args.all), new
        )

    @action(
        "Read a table, or change one cell, row or column of it.",
        "wiki table set 'Shipping Rates' --row Abroad --col Cents --value 1590",
        Arg("verb", choices=["get", *TABLE_EDITS], help="What to do."),
        PAGE,
        Arg("--row", help="For set and rm-row: its first cell, or its number from 0."),
        Arg("--col", help="For set, rm-col and rename-col: its header, or its number."),
        Arg("--value", help="For set: the cell's new text."),
        Arg("--cells", metavar="A,B", help='For add-row. Put "a cell, with a comma" in quotes.'),
        Arg("--name", help="For add-col and rename-col: the header."),
        Arg("--at", type=common.ordinal, metavar="N", help="For add-col: its place from 0."),
        Arg("--align", choices=["left", "right", "center"], help="For add-col."),
        Arg("--caption", metavar="HEADING", help="Of several tables, the one under this heading."),
        Arg("--table-index", type=common.ordinal, metavar="N", help="Or its number from 0."),
        *CHANGING,
    )
    def table(self, args: Namespace) -> None:
        def located(body: str) -> tables.MarkdownTable:
            return tables.MarkdownTable(body, args.caption, args.table_index)

        if args.verb == "get":
            entry = common.wiki_for(args).find(args.page).entry
            table = located(entry.text)
            heading = f"[[{entry.title}]] (table {table.index}, revision {entry.revision})"
            self.out.show(table.serialized(entry), [heading, table.text])
            return
        needed, change = TABLE_EDITS[args.verb]
        if missing := [f"--{name}" for name in needed if getattr(args, name) is None]:
            raise UsageError(f"`wiki table {args.verb}` needs {' and '.join(missing)}.")
        self._rewrite(
            args, lambda body: change(located(body), args), args.value or args.cells or ""
        )

    @action(
        "Give a page a new title. Links follow, with their labels and headings.",
        "wiki rename Gateway 'Payment Gateway'",
        PAGE,
        Arg("title", metavar="TITLE", help="The new title."),
        *CHANGING,
    )
    def rename(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        page = services.rename(wiki, wiki.find(args.page), args.title, args.revision)
        common.confirm(self.out, wiki, "Renamed to", page)

    @action("Remove a page; `context restore` brings it back.", "wiki remove Old", PAGES, *CHANGING)
    def remove(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        entry = services.remove(wiki, wiki.find(args.page), args.revision).entry
        undo = f"Removed. To undo: aisquare context restore {entry.short_id}"
        self.out.confirm({"removed": entry.uid}, undo)

    @action("Say that a page was checked, and holds.", "wiki verify Checkout", PAGES, *CHANGING)
    def verify(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        common.confirm(
            self.out, wiki, "Verified", services.verify(wiki, wiki.find(args.page), args.revision)
        )

    @action(
        "Add a typed link (by default `relates`).",
        "wiki link Gateway Checkout --type part-of",
        PAGE,
        TARGET,
        common.LINK_TYPE,
        *SIGNED,
    )
    def link(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        page = wiki.find(args.page)
        link = services.link(wiki, page, args.target, args.type or LinkType.RELATES)
        self.out.confirm(
            serializers.added_link(link),
            f"[[{page.title}]] -{link.type}-> [[{link.name}]]"
            + ("" if link.target else " (wanted)"),
        )

    @action(
        "Remove a link that `link` made.",
        "wiki unlink Gateway Checkout",
        PAGE,
        TARGET,
        common.LINK_TYPE,
        *SIGNED,
    )
    def unlink(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        removed = services.unlink(wiki, wiki.find(args.page), args.target, args.type)
        self.out.confirm({"unlinked": removed}, "Unlinked.")

    @action(
        "Store a source unchanged, and print the steps that digest it.",
        "wiki ingest notes/call.md --title 'Gateway call'",
        Arg("source", metavar="FILE", help="The file; - is standard input."),
        Arg("--title", help="By default the file's name."),
        Arg("--uri", help="Where it came from. By default the file's path."),
        flag("--status", help="FILE names a stored source: show which steps are done."),
        *common.TAGS,
        entries.POOL,
        *SIGNED,
    )
    def ingest(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        if args.status:
            page = wiki.find(args.source)
        else:
            typed, is_file = common.file_text(self.out, args.source), args.source != "-"
            opening = intake.excerpt(typed.lstrip(), 80).partition("\n")[0].lstrip("# ")
            title = args.title or (Path(args.source).name if is_file else opening)
            uri = args.uri or (
                entries.project_paths(wiki.place, [args.source])[0] if is_file else ""
            )
            draft = services.PageDraft(
                title, typed, pool=args.pool, tags=common.tags(args) or (), uri=uri
            )
            page = services.ingest(wiki, draft)
            entries.advise(self.out, page.entry, typed, wiki.warnings)
        steps = services.checklist(wiki, page)
        lines = [f"[{'x' if s['done'] else ' '}] {s['step']}: {s['detail']}" for s in steps]
        heading = f"The source [[{page.title}]] (~{page.tokens:,} tokens) is stored. To digest it:"
        self.out.show({**serializers.page(page), "checklist": steps}, [heading, *lines])

    def _rewrite(self, args: Namespace, change: Callable[[str], str], typed: str) -> None:
        wiki = common.wiki_for(args)
        old = wiki.find(args.page)
        page = services.rewrite(wiki, old, change, args.revision)
        common.confirm(self.out, wiki, "Saved", page, old.entry.text + typed)
