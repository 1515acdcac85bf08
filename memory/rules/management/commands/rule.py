"""The `rule` command: adds, lists and edits rules, and resolves their conflicts."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator
from typing import Any

from memory.cli import entries
from memory.cli.arguments import AS, Arg, action, flag, limit, repeated, text_or_stdin
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.cli.several import Several
from memory.entries import edits, quotes
from memory.entries import selectors as any_entry
from memory.entries.creation import Remembered
from memory.models import Entry, Kind, Status
from memory.models.entries import EntryQuerySet
from memory.projects import freshness, scope
from memory.rules import cli, resolution, selectors, serializers, services
from memory.rules.models.conflicts import Conflict, is_overridden
from memory.store.transactions import writing

REFS = Several(
    "ref", lambda _, ref: selectors.get(ref), metavar="ID", help="A rule's id, or either end of it."
)
CATEGORY = Arg("--category", metavar="C", help="A topic, such as testing or security.")
ON_COMMAND = repeated("--on-command", "GLOB", "Show it when an agent runs such a command.")
ON_PATH = repeated("--on-path", "GLOB", "Show it when an agent changes such a file.")
BLOCK_HELP = "Refuse the call, after `enforce enable`."


class Command(AisquareCommand):
    help = "Add, list and remove standing rules, and settle their conflicts."

    @action(
        "Add a rule. An agent's rule waits for a person to approve it, unless it quotes the user.",
        'rule add "Use pnpm, not npm" --on-command "npm *" --category tooling',
        Arg("text", nargs="?", metavar="TEXT", help="The rule; - reads standard input."),
        CATEGORY,
        entries.POOL,
        ON_COMMAND,
        ON_PATH,
        flag("--block", help=BLOCK_HELP),
        entries.SUPERSEDES,
        entries.QUOTE,
        AS,
    )
    def add(self, args: Namespace) -> None:
        typed = text_or_stdin(args.text)
        here = scope.resolve(args.acting_as)
        old = any_entry.get(args.supersedes) if args.supersedes else None
        here.actor = quotes.on_users_word(
            here.actor, here.place, args.quote, wording=typed, target=old
        )
        result = add_as_typed(here, typed, args, args.pool, old)
        entry = result.entry
        verb = "Added" if result.created else "Already there"
        data = self.data(entry) | {"created": result.created}
        self.out.confirm(data, f"{verb}: {cli.summary(entry)}")
        entries.advise(self.out, entry, typed, result.warnings)
        cli.hint_at_switch(self.out, [entry])
        if entry.kind != Kind.RULE:
            self.out.warn(f"It stays a {entry.kind}: only a person can make it a rule.")

    @action(
        "List the rules of the user pool and this project, oldest first.",
        "rule list --category testing",
        CATEGORY,
        entries.POOL,
        entries.STATUS,
        limit(None),
    )
    def list_(self, args: Namespace) -> None:
        here = scope.resolve()
        among = {"pool": args.pool, "category": args.category}
        found = selectors.matching(here.actor, here.place.project, status=args.status, **among)
        rows = list(self.for_list(found).reverse()[: args.limit])[::-1]
        freshness.look(rows, here.place)
        self.out.show([self.data(row) for row in rows], map(self.line, rows))
        proposed = selectors.matching(
            here.actor, here.place.project, status=Status.PROPOSED, **among
        )
        if not args.status and (waiting := proposed.count()):
            self.out.hint(f"Waiting for review: {waiting}. See `rule list --status proposed`.")
        elif not rows:
            self.out.hint('No rules here. Add one with `aisquare rule add "…"`.')

    @action("Show one rule whole.", "rule show 1bcfc0", REFS.to_read())
    def show(self, args: Namespace) -> None:
        entry = selectors.get(args.ref)
        freshness.look([entry], scope.resolve().place)
        self.out.show(self.full_data(entry), self.details(entry))

    @action(
        "Change a rule's words, its category, its globs or whether it blocks.",
        'rule edit 1bcfc0 --on-command "git push --force*" --block',
        REFS,
        Arg("--text", help="The new words; - reads standard input."),
        CATEGORY,
        ON_COMMAND,
        ON_PATH,
        flag("--no-globs", help="Drop its globs, so that it is in every briefing."),
        Arg("--block", action=BooleanOptionalAction, help=BLOCK_HELP),
        entries.QUOTE,
    )
    def edit(self, args: Namespace) -> None:
        entry, unnamed = selectors.get(args.ref), list[str]() if args.no_globs else None
        here, changes = scope.resolve(), edits.EntryChanges(args.text and text_or_stdin(args.text))
        actor = quotes.for_edit(here.actor, here.place, args.quote, entry, changes)
        with writing():
            if changes.text is not None:
                entry = edits.edit(actor, entry, changes, here.place)
            services.configure(
                actor,
                entry,
                category=args.category,
                on_command=args.on_command or unnamed,
                on_path=args.on_path or unnamed,
                blocks=args.block,
            )
        self.out.confirm(self.data(entry), f"Saved: {cli.summary(entry)}")
        cli.hint_at_switch(self.out, [entry])

    @action(
        "Remove a rule; `context restore` brings it back.",
        "rule remove 1bcfc0",
        REFS,
        entries.QUOTE,
        AS,
    )
    def remove(self, args: Namespace) -> None:
        here, entry = scope.resolve(args.acting_as), selectors.get(args.ref)
        actor = quotes.on_users_word(here.actor, here.place, args.quote, target=entry)
        entry = edits.remove_or_undo(actor, entry)
        self.out.confirm(
            {"removed": entry.uid},
            f"Removed. To undo: aisquare context restore {entry.short_id}",
        )

    @action("List the rules and decisions that contradict or overlap each other.", "rule conflicts")
    def conflicts(self, args: Namespace) -> None:
        here = scope.resolve()
        found = list(resolution.open_in(here.actor, here.place.project))
        self.out.show(found, "\n\n".join(map(cli.conflict, found)))
        how = "|".join(Conflict.Resolution.values)
        settle = f"Settle one with `aisquare rule resolve ID {how}`."
        self.out.hint(settle if found else "Nothing is in conflict.")

    @action(
        "Settle a conflict.\n\n"
        "replace: the newer supersedes the older. merge: one text stands for both.\n"
        "skip: the newer is dropped. keep: both stand, as they do not really clash.",
        "rule resolve 1bcfc0 replace",
        Arg("ref", metavar="ID", help="The id of either entry."),
        Arg("how", type=str.lower, choices=Conflict.Resolution.values, help="What to do."),
        Arg("--with", dest="other", metavar="ID", help="The other entry, if there are several."),
        Arg("--text", help="The wording of a merge; - reads standard input."),
        Arg(
            "--block",
            action=BooleanOptionalAction,
            help="Hand a block on to the rule that stands, or end it.",
        ),
        flag("--everywhere", help="Change an entry of the user pool for every project."),
    )
    def resolve(self, args: Namespace) -> None:
        typed = args.text and text_or_stdin(args.text)
        other = any_entry.get(args.other) if args.other else None
        conflict = resolution.named(any_entry.get(args.ref), other)
        actor = scope.resolve().actor
        kept = resolution.resolve(
            actor, conflict, args.how, typed, blocks=args.block, everywhere=args.everywhere
        )
        kept, other = any_entry.get(kept.uid), conflict.other(kept)
        state = "This stands" if kept.status == Status.ACTIVE else "This is still only proposed"
        data = self.data(kept) | {"resolution": args.how}
        self.out.confirm(data, f"Settled. {state}: {cli.summary(kept)}")
        if kept.project_id and is_overridden(other, kept.project_id):
            self.out.hint(f"{other.short_id} gives way here, and holds in your other projects.")

    # The playbook's subclass extends the methods below with ratings.

    def for_list(self, rules: EntryQuerySet) -> EntryQuerySet:
        return rules

    def data(self, entry: Entry) -> dict[str, Any]:
        return serializers.rule_of(entry)

    def full_data(self, entry: Entry) -> dict[str, Any]:
        return self.data(entry)

    def line(self, entry: Entry) -> str:
        return cli.summary(entry)

    def details(self, entry: Entry) -> Iterator[str]:
        yield from entries.details(entry)
        if traits := list(facts(cli.traits(entry))):
            yield from ["", *traits]


def add_as_typed(
    here: scope.Scope,
    typed: str,
    args: Namespace,
    pool: str | None,
    supersedes: Entry | None = None,
) -> Remembered:
    return services.add(
        here.actor,
        here.place,
        typed,
        category=args.category or "",
        pool=pool,
        on_command=args.on_command or (),
        on_path=args.on_path or (),
        supersedes=supersedes,
        blocks=args.block,
    )
