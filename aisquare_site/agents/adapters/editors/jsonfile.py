"""Edit an agent's JSON or JSONC settings by splicing text, so that all else stays as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters.editors import jsontext, userfile
from aisquare_site.agents.adapters.editors.jsontext import JsonItem, JsonNode, JsonTextError
from memory.core.errors import AisquareError

Keys = Sequence[str | int]

_REST_OF_LINE = re.compile(rf"(?:[ \t]++|{jsontext.COMMENT})*+(?=[\r\n])")


class JsonFile(userfile.ParsedFile):
    """A settings file whose root is an object. Of duplicate keys, the last wins.

    Edits stay in memory until `save`.
    """

    def __init__(self, path: Path, stored: bytes | None, *, comments: bool = False) -> None:
        super().__init__(path, stored)
        self._comments = comments
        self._format = userfile.decode(stored, path)
        text = self._format.verbatim
        self.was_blank = jsontext.is_blank(text, comments=comments)
        if self.was_blank:
            newline = self._format.newline
            text = (text.rstrip() + newline).lstrip() + "{}" + newline
        self._adopt(text)
        self._stored_text = text

    @classmethod
    def load(cls, path: Path, *, comments: bool = False) -> JsonFile:
        """Read `path`; a missing or blank file is an empty object. `comments` allows JSONC."""
        return cls(path, userfile.read(path), comments=comments)

    @property
    def changed(self) -> bool:
        return self._text != self._stored_text

    def set(self, keys: Keys, value: Any) -> None:
        """Replace a value or add a member, creating missing parent objects."""
        trail = self._trail(keys)
        if len(trail) < len(keys):
            self._create(keys, trail, value)
        elif not trail:
            raise ValueError("Give at least one key.")
        elif _canonical(trail[-1].node.value) != _canonical(value):
            item = trail[-1]
            new = self._render(value, _own_line_indent(self._text, item.start))
            self._adopt(self._text[: item.node.start] + new + self._text[item.node.end :])

    def append(self, keys: Keys, value: Any) -> None:
        """Add an element to an array, which is created if it is missing."""
        trail = self._trail(keys)
        if len(trail) < len(keys):
            self._create(keys, trail, [value])
        else:
            self._add(self._container(keys, trail, list), None, value)

    def remove(self, keys: Keys) -> None:
        """Remove a member or an element, if it is there. Comments around it stay."""
        if not keys:
            raise ValueError("Give at least one key.")
        # Removing only the last of duplicate keys would bring an earlier one to life.
        while len(trail := self._trail(keys)) == len(keys):
            parent = trail[-2].node if len(trail) > 1 else self._root
            self._adopt(_without(self._text, parent, trail[-1]))
            if isinstance(keys[-1], int):
                break

    def save(self) -> None:
        """Write the edits, unless there are none or someone else wrote the file meanwhile."""
        if not self.changed:
            return
        userfile.require_unchanged(self)
        userfile.write(self.path, self.content())
        self.stored, self._stored_text = self.content(), self._text

    def content(self) -> bytes | None:
        return self._format.encode_verbatim(self._text) if self.changed else self.stored

    def content_without_root(self) -> bytes:
        """Return what is left, such as comments, without the braces of the empty root object."""
        rest = self._text[self._root.end :].removeprefix(self._format.newline)
        inside = self._text[self._root.start + 1 : self._root.end - 1].strip()
        return self._format.encode_verbatim(self._text[: self._root.start] + inside + rest)

    def _adopt(self, text: str) -> None:
        """Make `text` current. Scanning every edit again means a bad one is never saved."""
        try:
            root = jsontext.parse(text, comments=self._comments)
        except JsonTextError as error:
            raise self._invalid(text, error.position, str(error)) from None
        if not isinstance(root.value, dict):
            raise self._invalid(text, root.start, "settings must be an object. Put them in { }")
        self._text, self._root, self.data = text, root, root.value

    def _invalid(self, text: str, position: int, problem: str) -> AisquareError:
        line = jsontext.line_number(text, position)
        return userfile.refusal(self.path, f"{self.path}, line {line}: {problem}.")

    def _trail(self, keys: Keys) -> list[JsonItem]:
        """Return the items along `keys`, as far as they exist."""
        trail: list[JsonItem] = []
        node = self._root
        for key in keys:
            wanted = key + len(node.items) if isinstance(key, int) and key < 0 else key
            item = next((item for item in reversed(node.items) if item.key == wanted), None)
            if item is None:
                break
            trail.append(item)
            node = item.node
        return trail

    def _container(self, keys: Keys, trail: list[JsonItem], kind: type) -> JsonNode:
        node = trail[-1].node if trail else self._root
        if not isinstance(node.value, kind):
            name = ".".join(map(str, keys[: len(trail)]))
            shape = "an object" if kind is dict else "an array"
            problem = f"{name!r} must be {shape}. Correct or remove it"
            raise self._invalid(self._text, node.start, problem)
        return node

    def _create(self, keys: Keys, trail: list[JsonItem], value: Any) -> None:
        first, *deeper = keys[len(trail) :]
        parent = self._container(keys, trail, dict if isinstance(first, str) else list)
        if isinstance(first, int) or any(isinstance(key, int) for key in deeper):
            raise IndexError(f"There is no element at {list(keys)}.")
        for key in reversed(deeper):
            value = {key: value}
        self._add(parent, first, value)

    def _add(self, parent: JsonNode, key: str | None, value: Any) -> None:
        text = self._text
        comma, colon = self._separators()
        indent = self._indent_inside(parent)
        new = ("" if key is None else self._render(key, None) + colon) + self._render(value, indent)
        if indent is not None:
            new = self._format.newline + indent + new
        if parent.items:
            spaced = new if indent is not None else comma[1:] + new
            self._adopt(_with_last(text, parent.items[-1], spaced, own_line=indent is not None))
            return
        inside = text[parent.start + 1 : parent.end - 1]
        at = parent.start + 1
        if indent is not None and inside.strip():
            at += _last_line_break(inside, len(inside))
        elif indent is not None:
            new += self._format.newline + _line_indent(text, parent.start)
            text = text[:at] + text[parent.end - 1 :]
        self._adopt(text[:at] + new + text[at:])

    def _indent_inside(self, parent: JsonNode) -> str | None:
        """Return the indentation for a new item of `parent`, or None for the same line."""
        text, root = self._text, self._root
        if parent.items:
            return _own_line_indent(text, parent.items[-1].start)
        if text[parent.start + 1 : parent.end - 1].strip():
            # Only comments are inside, so a new line is safe only before a closer that has its own.
            if _own_line_indent(text, parent.end - 1) is None:
                return None
        elif root.items and not re.search(r"[\r\n]", text[root.start : root.end]):
            return None
        return _line_indent(text, parent.start) + self._indent_unit()

    def _indent_unit(self) -> str:
        outer = _line_indent(self._text, self._root.start)
        for item in self._root.items[:1]:
            if (indent := _own_line_indent(self._text, item.start)) is not None:
                return indent.removeprefix(outer)
        return "  "

    def _separators(self) -> tuple[str, str]:
        tight = any(self._text[item.node.start - 1] == ":" for item in self._root.items[:1])
        return (",", ":") if tight else (", ", ": ")

    def _render(self, value: Any, indent: str | None) -> str:
        comma, colon = self._separators()
        text = json.dumps(
            value,
            allow_nan=False,
            ensure_ascii=False,
            indent=None if indent is None else self._indent_unit(),
            separators=(comma if indent is None else ",", colon),
        )
        # A path that is not UTF-8 holds lone surrogates, which only an escape can store.
        text = text.encode("utf-8", "backslashreplace").decode()
        return text.replace("\n", self._format.newline + (indent or ""))


def _with_last(text: str, last: JsonItem, new: str, *, own_line: bool) -> str:
    """Put `new` after the last item, keeping a trailing comma trailing."""
    end = last.node.end if last.comma is None else last.comma + 1
    rest = _REST_OF_LINE.match(text, end) if own_line else None
    at = rest.end() if rest else end
    if last.comma is None:
        return text[:end] + "," + text[end:at] + new + text[at:]
    return text[:at] + new + "," + text[at:]


def _without(text: str, parent: JsonNode, item: JsonItem) -> str:
    """Cut out an item with one comma and the space that set it apart."""
    before, after = text[: item.start], text[item.node.end :]
    if item.comma is not None:
        after = text[item.node.end : item.comma].rstrip(" \t") + text[item.comma + 1 :]
    elif len(parent.items) > 1 and (comma := parent.items[-2].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    opened = parent.start + 1
    if not before[opened:].strip() and after.lstrip()[0] in "]}":
        return before[:opened] + after.lstrip()
    is_last = item is parent.items[-1]
    rest = _REST_OF_LINE.match(after)
    if _own_line_indent(text, item.start) is None:
        if len(parent.items) > 1 and (is_last or rest):
            return before.rstrip(" \t") + after
        return before + (after if is_last else after.lstrip(" \t"))
    joined = before[: _last_line_break(before, len(before))]
    if rest and not rest[0].strip():
        return joined + after[rest.end() :]
    # What follows may move up a line, but not into a comment there.
    previous_end = parent.items[-2].node.end if len(parent.items) > 1 else opened
    line_above = joined[max(previous_end, _line_start(joined, len(joined))) :]
    if is_last and not rest and "//" not in line_above:
        return joined + after
    return before + after.lstrip(" \t")


def _line_start(text: str, position: int) -> int:
    return max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1


def _last_line_break(text: str, position: int) -> int:
    start = _line_start(text, position)
    return start - (2 if text.endswith("\r\n", 0, start) else 1)


def _line_indent(text: str, position: int) -> str:
    line = text[_line_start(text, position) : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _own_line_indent(text: str, position: int) -> str | None:
    """Return the space before `position`, or None if anything else precedes it on its line."""
    line = text[_line_start(text, position) : position]
    return None if line.strip(" \t") else line


def _canonical(value: Any) -> str:
    # Python holds True equal to 1, and JSON does not.
    return json.dumps(value, sort_keys=True)
