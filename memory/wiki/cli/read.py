"""The `wiki` subcommands that list, show and check pages."""

from argparse import BooleanOptionalAction, Namespace
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from memory.cli.arguments import Arg, Either, action, flag, limit, positive, repeated
from memory.cli.base import AisquareCommand
from memory.cli.several import Several
from memory.core import intake, text, textfiles
from memory.core.errors import AisquareError
from memory.projects import freshness
from memory.wiki import graph, lint, selectors, serializers
from memory.wiki.cli import common
from memory.wiki.cli.common import PAGE
from memory.wiki.lookup import Wiki
from memory.wiki.models import FRESH_FOR, LinkType, Page

NO_PAGES = "No page yet. Write one with `aisquare wiki new TITLE --file -`."
CENTURY_DAYS = 36_500
PARTS = (
    Several(
        "page",
        lambda args, ref: _page_and_heading(common.wiki_for(args), ref),
        headed=True,
        **PAGE.options,
    ),
    Either(
        flag("--peek", help="Only its outline, opening and links, with what each part costs."),
        Arg("--section", metavar="HEADING", help="Only this section."),
    ),
    Arg(
        "--max-tokens",
        "--budget",
        type=positive,
        metavar="TOKENS",
        help="At most so many tokens, in whole paragraphs.",
    ),
    Arg("--embed", action=BooleanOptionalAction, help="Put each ![[page]] in its place, or not."),
)


class ReadCommands(AisquareCommand):
    @action(
        "List every page by type, a line each, with what it costs to read.",
        "wiki index --budget 500",
        Arg(
            "--budget",
            type=positive,
            metavar="TOKENS",
            help="At most so many tokens. Sources go first, then large pages.",
        ),
        common.TYPE,
        Arg("--out", metavar="FILE", help="Write it to a file."),
    )
    def index(self, args: Namespace) -> None:
        index = selectors.index(common.wiki_for(args).pages(args.type), args.budget)
        if args.out:
            self.out.caller.require_own_process()
            file = self.out.caller.path(args.out)
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                # Mark it as an index: in a vault it gets imported, and as any other type it would
                # make every page look linked.
                textfiles.write_atomic(
                    file, f"---\ntype: index\n---\n{index.text}\n".encode(), 0o666
                )
            except OSError as problem:
                message = f"Cannot write {args.out}: {problem.strerror}. Name another file."
                raise AisquareError("invalid_file", message, args.out) from None
        self.out.show(index.as_dict(), f"Wrote {args.out}." if args.out else index.text.strip("\n"))
        if not index.text:
            self.out.hint(NO_PAGES)

    @action("Show a page, with its links and backlinks.", "wiki show Checkout --peek", *PARTS)
    def show(self, args: Namespace) -> None:
        page, view = _view(args, embed=bool(args.embed))
        self.out.show(view, common.show_lines(page, view))

    @action("Print only a page's text, with what it embeds.", "wiki get Checkout", *PARTS)
    def get(self, args: Namespace) -> None:
        page, view = _view(args, embed=args.embed is not False)
        lines = common.show_lines(page, view) if args.peek else common.text_only(view)
        self.out.show(view, lines, verbatim=not args.peek)

    @action(
        "List pages by title.",
        "wiki list --type entity",
        common.TYPE,
        repeated("--tag", "TAG", "Only with this tag."),
        limit(None),
    )
    def list_(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        pages = wiki.pages(args.type, args.tag).order_by("slug")[: args.limit]
        if self.out.json:
            # Every body at once would stay in the resident's memory.
            self.out.caller.require_own_process()
            rows = list(pages.select_related("entry").defer("statements"))
            freshness.look([page.entry for page in rows], wiki.place)
            self.out.dump(map(serializers.page, rows))
        elif cards := selectors.cards(pages):
            self.out.show(None, (common.line(card.as_dict()) for card in cards))
        else:
            self.out.hint("No page passes those filters." if args.type or args.tag else NO_PAGES)

    @action(
        "Find pages by their words, best first.",
        'wiki search "how are charges retried?"',
        Arg("query", nargs="+", metavar="QUERY", help="Words, identifiers or a whole question."),
        common.TYPE,
        limit(20),
    )
    def search(self, args: Namespace) -> None:
        hits = selectors.found(common.wiki_for(args), " ".join(args.query), args.type, args.limit)
        self.out.show(
            [serializers.found_page(page, score) for page, score in hits],
            (common.line(selectors.card_of(page).as_dict()) for page, _ in hits),
        )
        if not hits:
            self.out.hint("No page holds those words.")

    @action(
        "List the latest changes to the wiki or to one page, newest first.",
        "wiki log --tail 5",
        Arg("page", nargs="?", metavar="PAGE", help="Only this page's."),
        Arg(
            "-n",
            "--limit",
            "--tail",
            type=positive,
            default=20,
            metavar="N",
            help="At most N (default 20).",
        ),
    )
    def log(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        page = wiki.find(args.page, removed=True) if args.page else None
        changes = selectors.latest_changes(wiki, args.limit, page)
        self.out.show(changes, (change.line for change in changes))
        if not changes:
            self.out.hint(NO_PAGES)

    @action(
        "List the pages that link to one.",
        "wiki backlinks Gateway",
        Several(
            "page",
            lambda args, ref: common.wiki_for(args).find(ref, removed=True),
            headed=True,
            **PAGE.options,
        ),
    )
    def backlinks(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        links = selectors.backlinks_of(wiki, wiki.find(args.page, removed=True))
        self.out.show(links, (f"[[{link['title']}]] ({link['type']})" for link in links))
        if not links:
            self.out.hint("No page links here.")

    @action(
        "List the pages around one, nearest first.",
        "wiki related Gateway --depth 2",
        PAGE,
        Arg("--depth", type=positive, default=1, metavar="N", help="Links to follow (default 1)."),
        Arg("--type", metavar="A,B", help=f"Only such links: {', '.join(LinkType.values)}."),
        limit(50),
    )
    def related(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        near = graph.related(wiki, wiki.find(args.page), args.depth, args.limit, args.type)
        vias = (f"[[{one['via']}]] " if one["distance"] > 1 else "" for one in near)
        lines = (
            f"{via}{common.arrow(n)} {common.line(n)}" for via, n in zip(vias, near, strict=True)
        )
        self.out.show(near, lines)
        if not near or len(near) == args.limit:
            self.out.hint("There may be more. Raise --limit." if near else "It has no links.")

    @action(
        "Show a shortest chain of links between two pages.",
        "wiki path Checkout 'Gift Cards'",
        PAGE,
        Arg("other", metavar="OTHER", help="The page at the other end."),
    )
    def path(self, args: Namespace) -> None:
        wiki = common.wiki_for(args)
        chain = graph.path(wiki, wiki.find(args.page), wiki.find(args.other))
        stops = ((f"{common.arrow(s)} " if s["link"] else "") + f"[[{s['title']}]]" for s in chain)
        self.out.show(chain, " ".join(stops) or "No chain of links joins them.")

    @action(
        "Show the wiki's size, its hubs and its orphans.",
        "wiki graph",
        limit(10),
        flag("--full", help="With --json, also give every node and edge."),
    )
    def graph_(self, args: Namespace) -> None:
        # Whatever reads the whole wiki would stay in the resident's memory.
        self.out.caller.require_own_process()
        found = graph.overview(common.wiki_for(args), args.limit, whole=args.full)
        self.out.show(found, _overview(found, args.limit))

    @action(
        "Find contradictions, drift, broken links, orphans and pages that are out of date.",
        "wiki lint --rule wanted",
        repeated("--rule", "RULE", "Only this rule's findings."),
        Arg(
            "--stale-days",
            type=positive,
            default=FRESH_FOR.days,
            metavar="N",
            help=f"How long a page stays fresh (default {FRESH_FOR.days}).",
        ),
        flag("--check", help="Exit 1 if there is a finding."),
        limit(None),
    )
    def lint(self, args: Namespace) -> int:
        self.out.caller.require_own_process()
        rules = [intake.choice(rule, "rule", lint.RULES) for rule in args.rule or lint.RULES]
        found = lint.check(common.wiki_for(args), timedelta(min(args.stale_days, CENTURY_DAYS)))
        found = [one for one in found if one.kind in rules]
        counts, shown = Counter(one.kind for one in found), found[: args.limit]
        total = ", ".join(f"{number:,} {kind}" for kind, number in counts.items())
        lines = [f"{one.kind}: [[{one.page.title}]] {one.detail}" for one in shown]
        closing = f"{text.count(len(found), 'finding')}: {total}." if found else "Nothing to mend."
        self.out.show({"findings": shown, "counts": counts}, [*lines, closing])
        return int(args.check and bool(found))


def _view(args: Namespace, *, embed: bool) -> tuple[Page, serializers.ShownPageOut]:
    wiki = common.wiki_for(args)
    page, heading = _page_and_heading(wiki, args.page)
    if args.peek:
        return page, selectors.peek(wiki, page)
    return page, selectors.view(
        wiki, page, section=args.section or heading, max_tokens=args.max_tokens, embed=embed
    )


def _page_and_heading(wiki: Wiki, ref: str) -> tuple[Page, str]:
    """Return the page and heading of a reference such as `[[Title#heading]]`."""
    name = ref.removeprefix("[[").removesuffix("]]")
    if "#" in name and (heading := wiki.called(name).heading):
        return wiki.find(text.one_line(name).removesuffix(heading)), heading[1:]
    return wiki.find(ref), ""


def _overview(found: serializers.GraphOut, most: int) -> Iterator[str]:
    yield f"{text.count(found['pages'], 'page')}, {text.count(found['links'], 'link')}."
    for name, nodes in (("Hubs", found["hubs"]), ("Orphans", found["orphans"])):
        if nodes:
            yield name + (f" ({most} of {len(nodes):,})" if len(nodes) > most else "") + ":"
        for node in nodes[:most]:
            yield f"  [[{node['title']}]] {node['inbound']} in, {node['outbound']} out"
