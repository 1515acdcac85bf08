"""Reads definitions from tree-sitter's tree. A grammar is loaded when it is first needed."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from snapshots.symbols import nodes
from snapshots.symbols.languages import GRAMMARS, Grammar
from snapshots.symbols.symbol import Symbol, as_signature

if TYPE_CHECKING:
    from tree_sitter import Language, Node

TYPES = {"class", "struct", "interface", "enum", "extension"}
CONTAINER_KINDS = {*TYPES, "module"}
# Nodes that add to the one definition in them: `export`, `const`, `template`, a decorator.
WRAPPERS = {
    "decorated_definition", "export_statement", "lexical_declaration", "variable_declaration",
    "ambient_declaration", "template_declaration", "type_declaration", "const_declaration",
    "var_declaration", "declaration_command",
}  # fmt: skip
BODIES = {"function_body", "class_body", "enum_class_body", "accessor_list", "computed_property"}
ANNOTATIONS = {"attribute_list", "decorator", "annotation", "marker_annotation", "attribute"}
COMMENT = re.compile(rb"#|//|/\*")
HEADER_BYTES = 2_000
# On odd input some grammars read the rest of the file again at every token. They are cut off.
MAX_REREADS, SPARE_BYTES, PIECE_BYTES = 30, 32 << 20, 1_024
MAX_DEPTH = 60
MAX_VALUE_CHARS = 100


@cache
def _language(name: str) -> Language:
    from tree_sitter import Language

    grammar = GRAMMARS[name]
    return Language(getattr(import_module(grammar.module), grammar.loader)())


def definitions(language: str, source: bytes) -> list[Symbol]:
    """Parse a file and return its definitions, or none if parsing had to be cut off."""
    from tree_sitter import Parser

    from snapshots.symbols import macros  # Its patterns are slow to compile, and hooks need none.

    allowance = MAX_REREADS * len(source) + SPARE_BYTES
    parsed = macros.hidden(source) if language in ("c", "cpp") else source

    def piece(offset: int, _: object) -> bytes:
        nonlocal allowance
        allowance -= PIECE_BYTES
        return parsed[offset : offset + PIECE_BYTES] if allowance > 0 else b""

    tree, reader = Parser(_language(language)).parse(piece), _TreeReader(GRAMMARS[language], source)
    if allowance > 0:
        reader.read(tree.root_node, None, 0)
    return reader.found


class _TreeReader:
    """Walks only the nodes that can hold definitions, which is far quicker than a query."""

    def __init__(self, grammar: Grammar, source: bytes) -> None:
        self.grammar, self.source = grammar, source
        self.found: list[Symbol] = []

    def read(self, parent: Node, owner: Symbol | None, nesting: int) -> None:
        if nesting > MAX_DEPTH:
            return
        for node in parent.named_children:
            if node.type in self.grammar.kinds:
                symbol = self.define(node, parent, owner)
                if symbol is None or symbol.kind in CONTAINER_KINDS:
                    self.read(node, symbol or owner, nesting + 1)
                elif (value := nodes.value_of(node)) and value.type == "object":
                    self.read(value, symbol, nesting + 1)
            elif node.type in self.grammar.containers and not _is_callback(node, parent):
                self.read(node, owner, nesting + 1)

    def define(self, node: Node, parent: Node, owner: Symbol | None) -> Symbol | None:
        kind = nodes.kind_of(node, self.grammar.kinds[node.type], self.source)
        parts = nodes.name_of(node, self.source) if kind else []
        if not kind or not parts:
            return None
        if owner and owner.kind in TYPES:
            kind = {"function": "method", "variable": "field"}.get(kind, kind)
        # A node finds its parent by a walk from the root.
        whole = _with_wrappers(node) if parent.type in WRAPPERS else node
        head = node if whole.type == "decorated_definition" else whole
        symbol = Symbol(
            name=parts[-1],
            qualified=".".join([owner.qualified, *parts] if owner else parts),
            kind=kind,
            start=whole.start_byte,
            end=whole.end_byte,
            line=whole.start_point[0] + 1,
            end_line=whole.end_point[0] + (whole.end_point[1] > 0),
            signature=self.signature(_after_annotations(head), node, kind),
            depth=owner.depth + 1 if owner else 0,
        )
        self.found.append(symbol)
        return symbol

    def signature(self, start: int, node: Node, kind: str) -> str:
        if (end := _header_end(node)) is not None:
            return as_signature(self.uncommented(node, start, end)).rstrip(" :{")
        if kind in ("function", "method"):
            return as_signature(self.source[start : node.end_byte]).rstrip(";")
        first, _, rest = self.source[start : min(node.end_byte, start + 400)].partition(b"\n")
        text = as_signature(first).rstrip(";")
        if kind in CONTAINER_KINDS:
            return text.partition("{")[0].rstrip()
        cut = len(text) > MAX_VALUE_CHARS or rest
        return text[:MAX_VALUE_CHARS] + "…" if cut else text

    def uncommented(self, node: Node, start: int, end: int) -> bytes:
        """Return a header without comments, which on one line would seem to hide the rest."""
        end, kept = min(end, start + HEADER_BYTES), b""
        for mark in COMMENT.finditer(self.source, start, end):
            found = node.descendant_for_byte_range(*mark.span())
            if found and found.type.endswith("comment") and found.start_byte >= start:
                kept += self.source[start : found.start_byte]
                start = found.end_byte
        return kept + self.source[start:end]


def _header_end(node: Node) -> int | None:
    """Return where a definition's header ends, before its body and any comment there."""
    value = nodes.value_of(node)
    if value and (value.type in nodes.FUNCTION_VALUES or value.type == "class"):
        node = value
    body = node.child_by_field_name("body") or next(
        (part for part in node.named_children if part.type in BODIES), None
    )
    if body is None:
        return None
    before = (part for part in node.children if part.end_byte <= body.start_byte)
    return max((part.end_byte for part in before if not part.is_extra), default=body.start_byte)


def _with_wrappers(node: Node) -> Node:
    while (parent := node.parent) and parent.type in WRAPPERS:
        # One of a group, as in `let a, b` or Go's `const (…)`, stands for itself alone.
        marks = (node.prev_sibling, node.next_sibling, parent.child(min(1, parent.child_count - 1)))
        if any(mark and mark.type in (",", "(") for mark in marks):
            break
        node = parent
    return node


def _after_annotations(node: Node) -> int:
    for child in node.children:
        for part in child.children if child.type == "modifiers" else [child]:
            if part.type not in ANNOTATIONS and not part.is_extra:
                return part.start_byte
    return node.start_byte


def _is_callback(node: Node, parent: Node) -> bool:
    """Return whether a node holds the arguments of a named function.

    A function passed there defines only locals, while one that is called at once acts as a module.
    """
    if node.type != "arguments":
        return False
    called = parent.child_by_field_name("function")
    return not called or called.type not in ("parenthesized_expression", "function_expression")
