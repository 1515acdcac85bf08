"""Turns maps, symbol searches and excerpts into the JSON of both --json and REST."""

import math
from typing import Annotated, Any

from memory.core import text
from memory.core.schema import Out, described
from snapshots import maps, models
from snapshots.excerpts import FileExcerpt
from snapshots.files import sources
from snapshots.lookup import SymbolSearch
from snapshots.symbols import Symbol

AlwaysEstimated = Annotated[bool, described("Always true: no model's tokenizer is asked.")]


class SymbolOut(Out):
    name: str
    qualified: Annotated[str, described("With what holds it, as in Cart.total.")]
    kind: str
    line: int
    end_line: int
    signature: str


class PlacedSymbolOut(SymbolOut):
    path: str


class OutlineOut(Out):
    path: str
    symbols: list[SymbolOut]


class CodeMapOut(Out):
    output: Annotated[str, described("The map as text for a model.")]
    task: str | None
    budget: int
    token_count: int
    tokens_estimated: AlwaysEstimated
    file_count: Annotated[int, described("Of the whole checkout.")]
    files: Annotated[list[OutlineOut], described("Best first.")]


class DefinitionsOut(Out):
    query: str
    total: int
    symbols: list[PlacedSymbolOut]
    mentioned_in: Annotated[list[str], described("The other files that have the name most often.")]
    similar: Annotated[list[str], described("Names that may have been meant, if none was found.")]
    output: Annotated[str, described("The answer as text for a model.")]


class LineSpanOut(Out):
    line: int
    end_line: int


class ExcerptOut(OutlineOut):
    content: Annotated[str, described("Redacted, with a line feed after each line.")]
    spans: list[LineSpanOut]
    line_count: Annotated[int, described("Of the whole file.")]
    token_count: int
    tokens_estimated: AlwaysEstimated


def symbol(one: Symbol) -> SymbolOut:
    return {
        "name": one.name,
        "qualified": one.qualified,
        "kind": one.kind,
        "line": one.line,
        "end_line": one.end_line,
        "signature": one.signature,
    }


def code_map(drawn: maps.RankedMap) -> CodeMapOut:
    return {
        "output": drawn.output,
        "task": drawn.task or None,
        "budget": drawn.budget,
        "token_count": math.ceil(text.size(drawn.output) / maps.BYTES_PER_TOKEN),
        "tokens_estimated": True,
        "file_count": drawn.file_count,
        "files": [
            {"path": file.path, "symbols": [symbol(file.symbols[at]) for at in sorted(indexes)]}
            for file, indexes in drawn.chosen.items()
        ],
    }


def definitions(found: SymbolSearch) -> DefinitionsOut:
    return {
        "query": found.query,
        "total": found.total,
        "symbols": [{"path": path, **symbol(one)} for path, one in found.symbols],
        "mentioned_in": found.mentioned_in,
        "similar": found.similar,
        "output": found.output,
    }


def excerpt(shown: FileExcerpt) -> ExcerptOut:
    content = "".join(f"{line}\n" for _, line in shown.numbered())
    return {
        "path": shown.path,
        "content": content,
        "spans": [{"line": first, "end_line": last} for first, last in shown.spans],
        "line_count": len(shown.lines),
        "token_count": sources.estimate_tokens(text.size(content), shown.path),
        "tokens_estimated": True,
        "symbols": [symbol(one) for one in shown.symbols],
    }


def snapshot(row: models.Snapshot) -> dict[str, Any]:
    return row.manifest()
