"""Limits the work that markdown-it does on tables."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table

from memory.core import limits


def with_bounded_tables(parser: MarkdownIt) -> MarkdownIt:
    """Make the parser read tables as plain text once a document has too many cells.

    The parser fills up short rows, so 1 KB of text can make 65,000 cells.
    """

    def bounded(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        before, cells = len(state.tokens), state.env.get("cells", 0)
        if cells > limits.PAGE_CELLS or not table(state, line, end, silent):
            return False
        state.env["cells"] = cells + sum(token.type == "inline" for token in state.tokens[before:])
        return True

    parser.block.ruler.at("table", bounded, {"alt": ["paragraph", "reference"]})
    return parser
