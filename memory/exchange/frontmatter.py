"""Reads and writes the block of fields between `---` lines at the top of a Markdown file.

People write it as loose YAML (`globs: *.ts`, `description: Use when: x`), so a field that YAML
refuses is read as its own text. Every scalar stays a string: `no` and `1.10` are not converted.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from memory.core import caller, limits
from memory.core.errors import AisquareError
from memory.exchange import yamlfields

_OPENING = re.compile(r"\ufeff?(?:[ \t]*\r?\n)*+---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_FIELD = re.compile(r"""("[^"]+"|'[^']+'|[^\s#:-][^:]*):(?:\s|$)""")
_LIST_ITEM = re.compile(r"\s*- ")
_OUTSIDE_BRACES = re.compile(r"(?:\{[^{}]*\}|[^,])+")


@dataclass(frozen=True)
class Document:
    """A file's front matter and body. `head + body` is the text as it was given."""

    body: str
    head: str = ""
    fields: dict[str, Any] = field(default_factory=dict)

    def get(self, name: str) -> Any:
        """Return a field, in whatever letter case it was written."""
        return self.fields[name] if name in self.fields else self._lowered.get(name.lower())

    @cached_property
    def _lowered(self) -> dict[str, Any]:
        return {key.lower(): value for key, value in reversed(self.fields.items())}

    def string(self, name: str) -> str:
        value = self.get(name)
        return value.strip() if isinstance(value, str) else ""

    def strings(self, name: str) -> list[str]:
        """Read a list or a comma-separated line. The comma in `*.{ts,tsx}` separates nothing."""
        value = self.get(name)
        items = value if isinstance(value, list) else _OUTSIDE_BRACES.findall(self.string(name))
        return [item.strip() for item in items if isinstance(item, str) and item.strip()]

    def flag(self, name: str) -> bool:
        return self.string(name).lower() in caller.ON


def split(text: str) -> Document:
    """Split off the front matter. Text between two rules with no field stays in the body."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not (opening and closing):
        return Document(text)
    block = text[opening.end() : closing.start()]
    chunks = list(_chunks(block))
    if not all(_FIELD.match(lines[0]) for lines in chunks) or (not chunks and block.strip()):
        return Document(text)
    if len(block) > limits.FRONT_MATTER_CHARS:
        fault = f"The front matter is longer than {limits.FRONT_MATTER_CHARS:,} characters."
        raise AisquareError("invalid_file", f"{fault} Move the rest into the body.")
    fields = yamlfields.read(block)
    if fields is None:
        fields = {key: value for lines in chunks for key, value in _loosely(lines).items()}
    return Document(text[closing.end() :], text[: closing.end()], fields)


def head(fields: Mapping[str, Any]) -> str:
    """Return the block for these fields, with no value folded, so that git merges it by lines."""
    return f"---\n{yamlfields.written(fields)}---\n"


def with_fields(written: str, changes: Mapping[str, Any], without: Iterable[str] = ()) -> str:
    """Set or remove fields in the block `written`, and leave every other line as it was."""
    opening = _OPENING.match(written)
    closing = opening and _CLOSING.search(written, opening.end())
    if not (opening and closing):
        return head(changes)
    new = {name.lower(): "" for name in without}
    new |= {name.lower(): head({name: value})[4:-4] for name, value in changes.items()}
    replaced, lines, is_replaced = set(new), [], False
    for line in written[opening.end() : closing.start()].split("\n")[:-1]:
        if named := _FIELD.match(line):
            name = _unquoted(named[1]).lower()
            is_replaced = name in replaced
            lines.append(new.pop(name, ""))
        if not is_replaced or line.startswith("#"):
            lines.append(line + "\n")
    return "".join([opening[0], *lines, *new.values(), written[closing.start() :]])


def typed(written: str) -> dict[str, Any]:
    """Return the fields of a block with YAML's types, or as strings where YAML refuses it."""
    document = split(written)
    block = "".join(f"{line}\n" for line in document.head.strip().split("\n")[1:-1])
    fields = yamlfields.read_typed(block)
    return document.fields if fields is None else fields


def _chunks(block: str) -> Iterator[list[str]]:
    """Yield the lines of each top-level field."""
    lines: list[str] = []
    for line in block.replace("\r\n", "\n").split("\n"):
        if line.startswith("#") or not (lines or line.strip()):
            continue
        if lines and _FIELD.match(line):
            yield lines
            lines = []
        lines.append(line)
    if lines:
        yield lines


def _loosely(lines: list[str]) -> dict[str, Any]:
    if (fields := yamlfields.read("\n".join(lines) + "\n")) is not None:
        return fields
    key, _, first = lines[0].partition(":")
    rest = [line for line in lines[1:] if line.strip()]
    if not first.strip() and rest and all(map(_LIST_ITEM.match, rest)):
        return {key.strip(): [_unquoted(line.strip()[2:]) for line in rest]}
    value = " ".join(line.strip() for line in [first, *rest]).strip()
    if value.startswith("[") and value.endswith("]"):
        return {key.strip(): [_unquoted(item) for item in _OUTSIDE_BRACES.findall(value[1:-1])]}
    return {key.strip(): value}


def _unquoted(item: str) -> str:
    return item.strip().strip("\"'")
