"""Reads entries from JSON: an array, a single object, or JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from memory.core import limits
from memory.core.errors import AisquareError
from memory.exchange.records import Record
from memory.models import headings

POOLS = ("user", "project")
_SHAPE = 'Write an array such as [{"text": "Use tabs", "tags": ["style"]}].'
_OF_RULES = ("category", "on_command", "on_path", "blocks")
_VISIBLE = re.compile(r"\S")
_OPENING_FENCE = re.compile(r"(\s*)```\w*")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

# Called with a bad item's name and what is wrong with it.
Skip = Callable[[str, str], None]


def parse(text: str, skip: Skip | None = None) -> list[Record]:
    """Return the records in a JSON text. With `skip`, leave bad items out unless all are bad."""
    require_few_values(text)
    records, faults = [], []
    for number, (item, line) in enumerate(_items(unfenced(text)), 1):
        place = f"Item {number}" if line is None else f"Line {line}"
        try:
            records.append(_record(item, place))
        except AisquareError as problem:
            if not skip:
                raise
            faults.append((place, problem.message))
    for place, fault in faults:
        if not (skip and records):
            raise _invalid(fault)
        skip(place, fault.replace(place, "It", 1))
    return records


def require_few_values(text: str) -> None:
    """Refuse JSON with too many values, since each takes about 100 bytes once parsed."""
    if sum(map(text.count, ",[{")) > limits.IMPORT_VALUES:
        raise _invalid(f"The JSON has over {limits.IMPORT_VALUES:,} values. Split the file.")


def read_fields(item: dict[str, Any], place: str) -> dict[str, Any]:
    """Return the checked `Record` fields of a JSON object. `place` names it in errors."""
    found: dict[str, Any] = {}
    for key, value in item.items():
        name = key.strip().lower()
        if name not in _READERS or value is None:
            continue
        if name in found:
            raise _invalid(f'{place} has "{name}" twice. Keep one.')
        try:
            found[name] = _READERS[name](value)
        except ValueError as error:
            raise _invalid(f'{place}: "{name}" {error}.') from None
    # A blank value means the default, but an empty list of tags is an answer.
    return {name: value for name, value in found.items() if value != ""}


def unfenced(text: str) -> str:
    """Remove the code fence around JSON copied from a chat, keeping the line numbers."""
    if opening := _OPENING_FENCE.match(text):
        return opening[1] + text[opening.end() :].rstrip().removesuffix("```")
    return text


def _items(text: str) -> Iterator[tuple[object, int | None]]:
    """Yield each item, with its line number if it is not inside an array."""
    decoder = json.JSONDecoder()
    line, counted, end, items = 1, 0, 0, 0
    while visible := _VISIBLE.search(text, end):
        start = visible.start()
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _invalid(_syntax_message(error)) from None
        except RecursionError:
            raise _invalid(f"The JSON from line {line} is nested too deeply. {_SHAPE}") from None
        except ValueError:
            raise _invalid(
                f"The JSON from line {line} has a number with too many digits. Put it in quotes."
            ) from None
        items += len(value) if isinstance(value, list) else 1
        if items > limits.IMPORT_ITEMS:
            raise _invalid(f"The JSON has over {limits.IMPORT_ITEMS:,} items. Split the file.")
        if isinstance(value, list):
            yield from ((item, None) for item in value)
        else:
            yield value, line


def _syntax_message(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        advice = "the file ends too early. Close the open brackets, or export it again."
    elif (before.endswith(",") and after[0] in "]}") or "trailing comma" in error.msg:
        advice = "a comma comes before a closing bracket. Remove the comma."
    elif after.startswith(("//", "/*", "#")):
        advice = "JSON has no comments. Remove the comment."
    elif after[0] in "'‘’“”":
        advice = f'strings need straight double quotes. Replace {after[0]} with ".'
    elif "escape" in error.msg:
        advice = "a backslash starts no known escape. Write it as \\\\."
    elif "control character" in error.msg:
        advice = "a string holds a line break or a tab. Close the string, or write \\n or \\t."
    else:
        advice = f"{error.msg.removesuffix(' starting at')}. {_SHAPE}"
    return f"Line {error.lineno}, column {error.colno} is not valid JSON: {advice}"


def _record(item: object, place: str) -> Record:
    if isinstance(item, str):
        item = {"text": item}
    if not isinstance(item, dict):
        raise _invalid(f"{place} is neither an object nor a string. {_SHAPE}")
    if str(item.get("kind")).strip().lower() != "rule":
        # Other tools have these keys too, with meanings of their own.
        item = {key: value for key, value in item.items() if key not in _OF_RULES}
    found = read_fields(item, place)
    if "text" not in found:
        raise _invalid(f'{place} has no text. Give it a "text" key with some, or remove it.')
    record = Record(**found)
    # An export from before `is_warning` has only the label. A file written by hand has neither.
    if "is_warning" in item or "revision" not in item:
        is_warning = record.kind == "rule" and item.get("is_warning") is True
        title = headings.without_label(record.title) if is_warning else record.title
        record.title = headings.pack(record.kind, title, is_warning)
    return record


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a string. Put it in double quotes")
    if _SURROGATE.search(value):
        raise ValueError("holds half of a character (\\ud800 to \\udfff). Remove that escape")
    return value


def _word(value: object) -> str:
    return _string(value).strip().lower()


def _pool(value: object) -> str:
    pool = _word(value)
    if pool and pool not in POOLS:
        raise ValueError(f'is {pool[:40]!r}. Write "user" or "project", or leave it out')
    return pool


def _strings(value: object) -> list[str]:
    if isinstance(value, str):
        return [part for piece in _string(value).split(",") if (part := piece.strip())]
    if not isinstance(value, list) or any(type(item) not in (str, int) for item in value):
        raise ValueError('must be a list of strings. Write it as ["one", "two"]')
    return [_string(str(item)) for item in value]


def _globs(value: object) -> list[str]:
    """Read globs. A single string is not split at commas, which may be part of a glob."""
    return _strings([value] if isinstance(value, str) and value else value)


def _switch(value: object) -> bool:
    word = str(value).strip().lower() if isinstance(value, str | int) else ""
    if word not in _SWITCHES:
        raise ValueError("must be true or false")
    return _SWITCHES[word]


def _invalid(message: str) -> AisquareError:
    return AisquareError("invalid_file", message)


_READERS: dict[str, Callable[[object], object]] = {
    "text": lambda value: _string(value).strip(),
    "tags": _strings,
    "pool": _pool,
    "kind": _word,
    "title": _string,
    "pinned": _switch,
    "files": _strings,
    "status": _word,
    "author": _string,
    "author_kind": _word,
    "created_at": _string,
    "agent": _word,
    "action": _word,
    "why": _string,
    "outcome": _word,
    "category": _word,
    "on_command": _globs,
    "on_path": _globs,
    "blocks": _switch,
    "stale_reason": _string,
}
