"""Reads a definition's name and kind from a tree-sitter node, whatever its grammar."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

NAME_FIELDS = ("name", "declarator", "left", "key", "property")
NAME_HOLDERS = {
    "variable_declaration", "variable_declarator", "property_element",
    "parenthesized_declarator", "reference_declarator", "function_declarator", "pattern",
}  # fmt: skip
NAMES = {
    "identifier", "type_identifier", "field_identifier", "property_identifier", "constant",
    "private_property_identifier", "namespace_identifier", "simple_identifier", "name", "word",
    "qualified_identifier", "scope_resolution", "nested_namespace_specifier", "nested_identifier",
    "destructor_name", "operator_name", "operator", "setter", "user_type", "init", "string",
    "member_expression", "variable_name",
}  # fmt: skip
FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function"}
KEYWORD_KINDS = {"interface", "struct", "enum", "extension"}
GO_TYPES = {"struct_type": "struct", "interface_type": "interface"}
TYPE_ARGUMENTS = re.compile(r"[<\[][^<>\[\]]*[>\]]")
NO_PART_OF_A_NAME = {"", "prototype", "exports", "module", "window", "this", "globalThis"}
MAX_NESTING = 8


def name_of(node: Node, source: bytes) -> list[str]:
    """Return the parts of a node's name, two for `Cart::total`, or none if it has no name."""
    if node.type == "impl_item":
        return _type_name(node.child_by_field_name("type"), source)
    name = _name_node(node)
    if name is None:
        return []
    if name.type in ("operator", "operator_name"):
        return [_text(name, source)]
    spelled = (
        TYPE_ARGUMENTS.sub("", _text(name, source)).strip("'\"$").replace("::", ".").split(".")
    )
    if name.type == "member_expression":
        spelled = [part for part in spelled if part not in NO_PART_OF_A_NAME]
    if node.type == "method_declaration" and (receiver := node.child_by_field_name("receiver")):
        owners = (part.child_by_field_name("type") for part in receiver.named_children)
        spelled = [*_type_name(next(owners, None), source), *spelled]
    return [part for part in spelled if part]


def kind_of(node: Node, kind: str, source: bytes) -> str | None:
    """Return the exact kind of a node that looks like `kind`, or None if it defines nothing."""
    if node.type.endswith("_specifier"):
        return kind if node.child_by_field_name("body") else None
    if node.type == "type_spec" and (defined := node.child_by_field_name("type")):
        return GO_TYPES.get(defined.type, kind)
    if node.type == "class_declaration":
        return next((child.type for child in node.children if child.type in KEYWORD_KINDS), kind)
    if node.type == "mod_item" and not node.child_by_field_name("body"):
        return None
    if kind in ("variable", "field"):
        return _kind_of_value(node, kind, source)
    return kind


def value_of(node: Node) -> Node | None:
    return node.child_by_field_name("value") or node.child_by_field_name("right")


def _kind_of_value(node: Node, kind: str, source: bytes) -> str | None:
    value = value_of(node)
    if value and value.type in FUNCTION_VALUES:
        return "function"
    if value and value.type == "class":
        return "class"
    if node.type in ("pair", "assignment_expression"):
        return "variable" if value and value.type == "object" else None
    if value and value.type == "call_expression" and _text(value, source).startswith("require("):
        return None
    declarator = node.child_by_field_name("declarator")
    while declarator:
        if declarator.type == "function_declarator":
            return "function"
        declarator = declarator.child_by_field_name("declarator")
    return kind


def _name_node(node: Node) -> Node | None:
    for _ in range(MAX_NESTING):
        inner = next(filter(None, map(node.child_by_field_name, NAME_FIELDS)), None) or next(
            (part for part in node.named_children if part.type in NAME_HOLDERS | NAMES), None
        )
        if inner is None or inner.type in NAMES:
            return inner
        if inner.type.endswith(("_pattern", "_list", "attribute", "subscript", "_expression")):
            return None
        node = inner
    return None


def _type_name(node: Node | None, source: bytes) -> list[str]:
    """Return `Cart` for `*Cart[T]` or `&'a shop::Cart<T>`."""
    words = re.findall(r"\w+", re.split(r"[<\[]", _text(node, source))[0]) if node else []
    return words[-1:]


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : min(node.end_byte, node.start_byte + 400)].decode(
        errors="replace"
    )
