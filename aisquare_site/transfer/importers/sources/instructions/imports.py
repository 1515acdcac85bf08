"""Finds the `@path` imports in an instruction file, in the places where Claude Code looks."""

from collections.abc import Iterator

from markdown_it import MarkdownIt

from aisquare_site.agents.clientfiles import mentions
from memory.exchange import blocks
from memory.exchange.commonmark import with_bounded_tables

_BLOCKS = with_bounded_tables(MarkdownIt().enable("table").disable("inline"))
# An escaped `\@` must stay apart from the text around it.
_INLINE = MarkdownIt().disable("text_join")


def named_in(text: str) -> Iterator[str]:
    """Yield each path after an `@` that starts a word, outside code, comments and HTML."""
    for token in _BLOCKS.parse(blocks.without_comments(text)) if "@" in text else ():
        if token.type == "inline" and "@" in token.content:
            runs = _INLINE.parseInline(token.content)[0].children or []
            for run in runs:
                yield from mentions.in_prose(run.content) if run.type == "text" else ()
