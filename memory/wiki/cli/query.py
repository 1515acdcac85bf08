"""The `wiki` subcommands that set properties and find pages by them."""

from argparse import Namespace

from memory.cli.arguments import Arg, action, limit, repeated
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.wiki import properties, queries, selectors, services
from memory.wiki.cli import common
from memory.wiki.models import PageType

NO_PROPERTIES = "No page has a property. Set one with `aisquare wiki set-prop PAGE KEY=VALUE`."


class QueryCommands(AisquareCommand):
    @action(
        "Find pages by their properties, as a table.",
        "wiki query status=active 'priority>2' --sort priority:desc",
        Arg(
            "conditions",
            nargs="*",
            metavar="CONDITION",
            help="KEY, !KEY, or KEY and a value with one of = != < <= > >= ~ (contains).",
        ),
        repeated("--where", "JSON", 'The same as JSON: {"status": {"in": ["active", "done"]}}.'),
        Arg("--sort", default="", metavar="KEY[:desc]", help="By default the title."),
        Arg("--columns", default="", metavar="A,B", help="The properties to show."),
        limit(None),
        Arg("--save", metavar="TITLE", help="Keep it as a view: a page that runs it when read."),
        *common.SIGNED,
    )
    def query(self, args: Namespace) -> None:
        where = queries.conditions([*args.conditions, *(args.where or ())])
        query = queries.PropertyQuery(where, args.sort, common.cells(args.columns), args.limit)
        wiki = common.wiki_for(args)
        if args.save:
            head = properties.written("", query.as_properties())
            draft = services.PageDraft(args.save, type=PageType.VIEW, front_matter=head)
            common.confirm(
                self.out,
                wiki,
                "Wrote",
                services.create(wiki.actor, wiki.place, draft, wiki.warnings),
            )
            return
        rows = query.among(wiki.pages())
        cards = selectors.cards_by_key(row.pk for row in rows)
        found = [
            {**cards[r.pk].as_dict(), "properties": r.properties} for r in rows if r.pk in cards
        ]
        self.out.show(found, query.table(rows) if rows else "")
        if not rows:
            self.out.hint("No page fits. `aisquare wiki list-properties` shows what there is.")

    @action(
        "Set properties of a page. The value null takes one out.",
        "wiki set-prop Checkout status=active priority=3",
        common.PAGE,
        Arg("pairs", nargs="+", metavar="KEY=VALUE", help="The properties to set."),
        *common.CHANGING,
    )
    def set_prop(self, args: Namespace) -> None:
        changes = properties.from_pairs(args.pairs)
        wiki = common.wiki_for(args)
        page = services.set_properties(wiki, wiki.find(args.page), changes, args.revision)
        common.confirm(self.out, wiki, "Saved", page)

    @action("List the properties in use, with their commonest values.", "wiki list-properties")
    def list_properties(self, args: Namespace) -> None:
        found = queries.keys(common.wiki_for(args).pages())
        lines = (
            f"{text.one_line(one['key'])} ({text.count(one['pages'], 'page')}): "
            + ", ".join(one["values"])
            for one in found
        )
        self.out.show(found, lines)
        if not found:
            self.out.hint(NO_PROPERTIES)
