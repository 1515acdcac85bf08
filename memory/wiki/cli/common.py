"""The arguments and the output that the subcommands of `wiki` share."""

import csv
import json
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memory.cli import entries
from memory.cli.arguments import AS, Arg, Either, positive, repeated
from memory.cli.output import Output, facts
from memory.cli.several import Several
from memory.core import limits, text, textfiles
from memory.entries import overruled
from memory.projects import scope
from memory.wiki import serializers
from memory.wiki.lookup import Wiki
from memory.wiki.models import LinkType, Page, PageType

LINKS_NAMED = 20
PROPERTY_BYTES = 600

PAGE = Arg("page", metavar="PAGE", help="A page's title, alias, path, slug or id.")
PAGES = Several("page", lambda args, ref: wiki_for(args).find(ref), **PAGE.options)
TYPE = Arg("--type", help=f"One of {', '.join(PageType.values)}.")
LINK_TYPE = Arg("--type", help=f"One of {', '.join(LinkType.values)}.")
BODY = Either(
    Arg("--file", metavar="FILE", help="Read the text from a file; - is standard input."),
    Arg("--body", "--text", metavar="TEXT", help="The text itself."),
)
TAGS = (
    repeated("--tag", "TAG", "A tag."),
    Arg("--tags", metavar="A,B", help="Tags, with commas between."),
)
TRACKED = Arg(
    "--sources", metavar="PATH[:SYMBOL],…", help="Code that it describes, and goes stale with."
)
ALIAS = repeated("--alias", "NAME", "Another name for it.")
SIGNED = (Arg("--agent", default="", help="The agent that writes, such as codex."), AS)
CHANGING = (
    Arg(
        "--if-rev",
        "--revision",
        dest="revision",
        type=positive,
        metavar="N",
        help="Fail unless the page is still at this revision.",
    ),
    *SIGNED,
)


def ordinal(typed: str) -> int:
    """Parse a position that counts from 0."""
    if not (typed.isdecimal() and len(typed) < 10):
        raise ArgumentTypeError("use a whole number from 0")
    return int(typed)


def wiki_for(args: Namespace) -> Wiki:
    """Return the wiki of the caller's project."""
    here = scope.resolve(vars(args).get("acting_as"))
    return Wiki(here.actor.as_agent(vars(args).get("agent", "")), here.place)


def file_text(out: Output, typed: str) -> str:
    """Return the text of a file, or of standard input for "-"."""
    if typed == "-":
        return textfiles.decode(out.caller.read_stdin(), "standard input").verbatim
    out.caller.require_own_process()
    data = textfiles.read_bytes(out.caller.path(typed), limits.INPUT_BYTES, may_wait=True)
    return textfiles.decode(data, typed).verbatim


def body(out: Output, args: Namespace) -> str | None:
    """Return the text given by --file or --body, or None."""
    return file_text(out, args.file) if args.file else args.body


def body_or_stdin(out: Output, args: Namespace) -> str:
    given = body(out, args)
    if given is None and not out.caller.stdin_is_terminal:
        return file_text(out, "-")
    return given or ""


def cells(typed: str) -> list[str]:
    """Split values at commas. A value that holds a comma goes in double quotes."""
    rows = csv.reader(typed.splitlines(keepends=True), skipinitialspace=True)
    return [value.strip() for row in rows for value in row]


def tags(args: Namespace) -> list[str] | None:
    if args.tag is None and args.tags is None:
        return None
    return [*(args.tag or ()), *cells(args.tags or "")]


def tracked(wiki: Wiki, args: Namespace) -> list[str] | None:
    """Return the project paths that --sources names, or None."""
    if args.sources is None:
        return None
    return entries.project_paths(wiki.place, filter(None, cells(args.sources)))


def confirm(out: Output, wiki: Wiki, verb: str, page: Page, typed: str | None = None) -> None:
    cost = f"revision {page.entry.revision}, ~{page.tokens:,} tokens"
    out.confirm(serializers.page(page), f"{verb} [[{page.title}]] ({page.type}, {cost}).")
    entries.advise(out, page.entry, page.entry.text if typed is None else typed, wiki.warnings)


def line(card: serializers.PageCardOut) -> str:
    cost = f"{card['type']}, ~{card['tokens']:,} tokens"
    return f"[[{card['title']}]] ({cost}) {card['summary']}".rstrip()


def arrow(stop: serializers.ReachedPageOut) -> str:
    return f"-{stop['link']}->" if stop["direction"] == "out" else f"<-{stop['link']}-"


def show_lines(page: Page, view: serializers.ShownPageOut) -> Iterator[str]:
    """Yield the lines of `wiki show`.

    The page's text comes last, so that nothing in it can pass for one of our own lines.
    """
    entry = page.entry
    marks = [page.type, f"revision {entry.revision}", f"~{page.tokens:,} tokens", page.freshness]
    if not entry.project_id:
        marks.append("all projects")
    if entry.needs_review:
        marks.append("not reviewed")
    yield f"[[{page.title}]] ({', '.join(marks)})"
    yield from facts(
        [
            ("by", f"{entry.byline}, {text.ago(entry.updated_at)}; id {entry.short_id}"),
            ("stale", entry.stale_reason),
            ("clash", overruled.notice(entry)),
            ("aliases", ", ".join(page.aliases)),
            ("tags", ", ".join(entry.tags)),
            ("sources", ", ".join(entry.files)),
            ("from", page.uri),
            ("properties", _properties(page)),
            ("links", _links(view["links"], len(view["links"]))),
            ("backlinks", _links(view["backlinks"], view["backlink_count"])),
            ("shown", view["truncated"] and f"only the first ~{view['shown_tokens']:,} tokens"),
        ]
    )
    for part in view.get("outline", ()):
        yield f"{'  ' * part['level']}{part['heading']} (~{part['tokens']:,} tokens)"
    yield "\n" + view["text"].rstrip("\n")


def text_only(view: serializers.ShownPageOut) -> str:
    """Return only the page's text, with a note if it was cut."""
    note = f"\n\n[Cut after ~{view['shown_tokens']:,} tokens.]" if view["truncated"] else ""
    return view["text"].rstrip("\n") + note


def _properties(page: Page) -> str:
    pairs = (
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in page.properties.items()
    )
    return text.shorten(text.one_line(", ".join(pairs)), PROPERTY_BYTES)


def _links(links: Sequence[Mapping[str, Any]], total: int) -> str:
    named = []
    for link in links[:LINKS_NAMED]:
        marks = [
            m for m in (link["type"], link.get("state", "ok")) if m not in ("references", "ok")
        ]
        named.append(f"[[{link['title']}]]" + (f" ({', '.join(marks)})" if marks else ""))
    return ", ".join(named) + (f" and {total - len(named):,} more" if total > len(named) else "")
