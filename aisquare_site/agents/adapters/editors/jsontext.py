"""Scan JSON or JSONC into a tree that knows where each value is in the text."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from memory.core import limits

COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
_SPACE = re.compile(r"[ \t\r\n]*+")
_SPACE_AND_COMMENTS = re.compile(rf"(?:[ \t\r\n]++|{COMMENT})*+")
_STRING = re.compile(r'"(?:[^"\\\r\n]++|\\.)*+"')
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?")


class JsonTextError(ValueError):
    """A fault at `position` in the text. The message gives the cause and the fix."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position


@dataclass(slots=True)
class JsonNode:
    """A value, written at `text[start:end]`. Objects and arrays have `items`."""

    value: Any
    start: int
    end: int
    items: tuple[JsonItem, ...] = ()


@dataclass(slots=True)
class JsonItem:
    """An object's member or an array's element, with the position of the comma after it."""

    key: str | int
    start: int
    node: JsonNode
    comma: int | None


def parse(text: str, *, comments: bool = False) -> JsonNode:
    """Parse one document. `comments` also allows trailing commas."""
    scanner = _Scanner(text, comments)
    root = scanner.value(depth=1)
    if scanner.peek():
        raise scanner.unexpected("the end of the file")
    return root


def is_blank(text: str, *, comments: bool = False) -> bool:
    return (_SPACE_AND_COMMENTS if comments else _SPACE).fullmatch(text) is not None


def line_number(text: str, position: int) -> int:
    before = text[:position]
    return before.count("\n") + before.count("\r") - before.count("\r\n") + 1


class _Scanner:
    def __init__(self, text: str, comments: bool) -> None:
        self.text = text
        self.comments = comments
        self.space = _SPACE_AND_COMMENTS if comments else _SPACE
        self.position = self.values = 0

    def peek(self) -> str:
        """Move to the next character that matters and return it, or "" at the end."""
        if space := self.space.match(self.text, self.position):
            self.position = space.end()
        return self.text[self.position : self.position + 1]

    def value(self, depth: int) -> JsonNode:
        first = self.peek()
        start = self.position
        self.values += 1
        if self.values > limits.SETTINGS_VALUES:
            fault = f"there are over {limits.SETTINGS_VALUES:,} values. Remove some"
            raise JsonTextError(fault, start)
        if first not in ("{", "["):
            return JsonNode(self.string() if first == '"' else self.literal(), start, self.position)
        if depth > limits.SETTINGS_DEPTH:
            fault = f"values are nested over {limits.SETTINGS_DEPTH} deep. Flatten them"
            raise JsonTextError(fault, start)
        items = self.items("}" if first == "{" else "]", depth)
        if first == "{":
            return JsonNode(
                {item.key: item.node.value for item in items}, start, self.position, items
            )
        return JsonNode([item.node.value for item in items], start, self.position, items)

    def items(self, closer: str, depth: int) -> tuple[JsonItem, ...]:
        items: list[JsonItem] = []
        comma = None
        self.position += 1
        while self.peek() != closer:
            if items and comma is None:
                raise self.unexpected(f"',' or '{closer}'")
            start = self.position
            key = self.key() if closer == "}" else len(items)
            node = self.value(depth + 1)
            comma = None
            if self.peek() == ",":
                comma = self.position
                self.position += 1
            items.append(JsonItem(key, start, node, comma))
        if comma is not None and not self.comments:
            raise JsonTextError("a trailing comma is not allowed in this file. Remove it", comma)
        self.position += 1
        return tuple(items)

    def key(self) -> str:
        if self.peek() != '"':
            raise self.unexpected("a name in double quotes")
        key = self.string()
        if self.peek() != ":":
            raise self.unexpected("':'")
        self.position += 1
        return key

    def string(self) -> str:
        match = _STRING.match(self.text, self.position)
        if not match:
            raise JsonTextError('a string is not closed. End it with " on that line', self.position)
        try:
            value: str = json.loads(match[0])
        except ValueError:
            raise JsonTextError(
                r"a string has a bad escape or a control character. "
                r"Write a backslash as \\ and a tab as \t",
                self.position,
            ) from None
        self.position = match.end()
        return value

    def literal(self) -> Any:
        match = _LITERAL.match(self.text, self.position)
        if not match:
            raise self.unexpected("a value")
        try:
            value = json.loads(match[0])
        except ValueError:
            raise JsonTextError("a number is too long. Shorten it", self.position) from None
        self.position = match.end()
        return value

    def unexpected(self, expected: str) -> JsonTextError:
        found = self.text[self.position : self.position + 2]
        if not found:
            message = f"the file ends where {expected} should be. Complete it"
        elif found not in ("//", "/*"):
            message = f"expected {expected} but found {found[0]!r}. Correct the JSON there"
        elif self.comments:
            message = "a comment is not closed. End it with */"
        else:
            message = "a comment is not allowed in this file. Remove it"
        return JsonTextError(message, self.position)
