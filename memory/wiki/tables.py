"""Edits a Markdown table by cell, row or column. Each edit returns the page's new text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memory.core import text
from memory.core.errors import AisquareError
from memory.models import Entry
from memory.wiki import markup
from memory.wiki.markup import TextSpan
from memory.wiki.patches import only_one
from memory.wiki.serializers import TableOut

DELIMITERS = {None: "---", "left": ":---", "right": "---:", "center": ":---:"}
HEADER_ROW, DELIMITER_ROW, FIRST_ROW = 0, 1, 2
_PIPE = re.compile(r"(?<!\\)\|")
_MARGIN = re.compile(r"[ \t>]*+")
_FIRST_MARGIN = re.compile(r"(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+")


@dataclass(frozen=True)
class TableLine:
    """Holds one line of a table, with its cells' padding.

    `span` excludes the line end, and the margin of a list or quote.
    """

    span: TextSpan
    margin: str
    cells: list[str]
    opens: bool
    closes: bool

    def with_cells(self, cells: list[str]) -> tuple[TextSpan, str]:
        """Return the edit that gives this line these cells.

        Outer pipes are added only where the line would not parse the same without them.
        """
        is_lone = len(cells) == 1
        opens = self.opens or is_lone or cells[0] != self.cells[0]
        closes = self.closes or is_lone or not cells[-1].strip()
        inner = "|".join(f"{cell} " if cell.endswith("\\") else cell for cell in cells)
        return self.span, ("|" if opens else "") + inner + ("|" if closes else "")


class MarkdownTable:
    """Finds one table of a page, by the heading above it or by its index from 0."""

    def __init__(self, body: str, caption: str | None = None, index: int | None = None) -> None:
        parts, self.body = markup.layout(body), body
        captions = _captions(parts)
        fitting = [
            number
            for number, above in enumerate(captions)
            if index in (None, number)
            and (not caption or text.folded(caption) == text.folded(above))
        ]
        if not captions:
            raise AisquareError("not_found", "The page has no table. Add one with `wiki edit`.")
        offered = [f"{number} {above}".strip() for number, above in enumerate(captions)]
        asked = caption or ("the page" if index is None else str(index))
        self.index = only_one(fitting, "table", asked, offered, "Give --caption or --table-index.")
        self.caption = captions[self.index]
        self.lines = [_line(body, span, n) for n, span in enumerate(parts.tables[self.index])]
        self.header = [_value(cell) for cell in self.lines[HEADER_ROW].cells]

    def values(self) -> list[list[str]]:
        """Return the cells of each row, as many as the header has."""
        return [
            list(map(_value, self._padded_cells(line)[: len(self.header)])) for line in self._rows
        ]

    def serialized(self, entry: Entry) -> TableOut:
        """Return the table's cells, with the id and revision of the entry that holds it."""
        return {
            "id": entry.uid,
            "revision": entry.revision,
            "table_index": self.index,
            "caption": self.caption or None,
            "header": self.header,
            "rows": self.values(),
        }

    @property
    def text(self) -> str:
        return "\n".join(self.body[slice(*line.span)] for line in self.lines)

    def set(self, row: str, column: str, value: str) -> str:
        return self._set(self._rows[self._row(row)], column, value)

    def rename_column(self, column: str, name: str) -> str:
        self._refuse_taken(name, self._column(column))
        return self._set(self.lines[HEADER_ROW], column, name)

    def add_row(self, values: Sequence[str]) -> str:
        if (missing := len(self.header) - len(values)) < 0:
            message = f"There are {len(values)} cells for {len(self.header)} columns. Give fewer."
            raise AisquareError("invalid_value", message)
        cells = "|".join(map(_cell, [*values, *[""] * missing]))
        last = self.lines[-1]
        end = TextSpan(last.span.end, last.span.end)
        return markup.spliced(self.body, [(end, f"\n{last.margin}|{cells}|")])

    def remove_row(self, row: str) -> str:
        number = FIRST_ROW + self._row(row)
        gone = TextSpan(self.lines[number - 1].span.end, self.lines[number].span.end)
        return markup.spliced(self.body, [(gone, "")])

    def add_column(self, name: str, at: int | None = None, align: str | None = None) -> str:
        self._refuse_taken(name)
        at = len(self.header) if at is None else min(at, len(self.header))
        edits = []
        for number, line in enumerate(self.lines):
            cells = self._padded_cells(line)
            cells.insert(
                at, _cell({HEADER_ROW: name, DELIMITER_ROW: DELIMITERS[align]}.get(number, ""))
            )
            edits.append(line.with_cells(cells))
        return markup.spliced(self.body, edits)

    def remove_column(self, column: str) -> str:
        at = self._column(column)
        if len(self.header) == 1:
            raise AisquareError(
                "invalid_value", "A table needs a column. Remove it by `wiki edit`."
            )
        kept = ((line, self._padded_cells(line)) for line in self.lines)
        return markup.spliced(
            self.body, [line.with_cells(c[:at] + c[at + 1 :]) for line, c in kept]
        )

    @property
    def _rows(self) -> list[TableLine]:
        return self.lines[FIRST_ROW:]

    def _padded_cells(self, line: TableLine) -> list[str]:
        return [*line.cells, *[" "] * (len(self.header) - len(line.cells))]

    def _set(self, line: TableLine, column: str, value: str) -> str:
        cells, at = self._padded_cells(line), self._column(column)
        # A column that was lined up stays so, where the value fits.
        is_padded = cells[at].endswith("  ")
        cells[at] = _cell(value).ljust(len(cells[at]) if is_padded else 0)
        return markup.spliced(self.body, [line.with_cells(cells)])

    def _row(self, typed: str) -> int:
        return _index_of("row", typed, [_value(line.cells[0]) for line in self._rows])

    def _column(self, typed: str) -> int:
        return _index_of("column", typed, self.header)

    def _refuse_taken(self, name: str, own: int | None = None) -> None:
        if any(n != own and held == name.strip() for n, held in enumerate(self.header)):
            raise AisquareError(
                "invalid_value", f"There is a column {name!r}. Choose another name."
            )


def _captions(parts: markup.MarkdownLayout) -> list[str]:
    """Return the heading above each table."""
    captions, above, headings = [], "", parts.headings[::-1]
    for lines in parts.tables:
        while headings and headings[-1].span.start < lines[0].start:
            above = headings.pop().title
        captions.append(above)
    return captions


def _line(body: str, span: TextSpan, number: int) -> TableLine:
    whole = body[span.start : span.end].rstrip()
    margin = (_FIRST_MARGIN if number == HEADER_ROW else _MARGIN).match(whole)
    assert margin
    cells = _PIPE.split(whole[margin.end() :])
    opens, closes = not cells[0], not cells[-1]
    cells = cells[opens : len(cells) - closes] or [""]
    return TableLine(
        TextSpan(span.start + margin.end(), span.start + len(whole)),
        margin[0],
        cells,
        opens,
        closes,
    )


def _index_of(what: str, typed: str, labels: list[str]) -> int:
    """Return the index of a row or column.

    It is matched by its exact label, then by the label without markup, then by its number from 0.
    """
    found = [n for n, label in enumerate(labels) if label == typed.strip()]
    seen = (text.folded(markup.plain(label).strip("*_`")) for label in labels)
    found = found or [n for n, label in enumerate(seen) if label == text.folded(typed)]
    number = typed.removeprefix("#")
    if not found and number.isdecimal() and len(number) < 10 and int(number) < len(labels):
        return int(number)
    return only_one(found, what, typed, labels, "Give its number from 0, as '#2'.")


def _value(cell: str) -> str:
    return cell.strip().replace("\\|", "|")


def _cell(value: str) -> str:
    return " " + _PIPE.sub(r"\\|", "<br>".join(value.strip().splitlines())) + " "
