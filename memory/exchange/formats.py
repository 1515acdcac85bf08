"""Chooses between the JSON and the Markdown reader."""

import re

from memory.core.errors import AisquareError
from memory.core.text import clean
from memory.exchange import jsonformat, markdown
from memory.exchange.records import Record

_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*(?:[{"]|\]\s*$))')


def parse(text: str, name: str, skip: jsonformat.Skip | None = None) -> list[Record]:
    """Read JSON or Markdown, told apart by the file's name or else by how it starts."""
    is_json = name.lower().endswith((".json", ".jsonl")) or _JSON_START.match(text)
    try:
        return jsonformat.parse(text, skip) if is_json else markdown.parse(clean(text))
    except AisquareError as problem:
        raise AisquareError(problem.code, f"{name}: {problem.message}", name) from None
