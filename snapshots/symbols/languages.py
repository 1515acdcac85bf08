"""Detects a file's language, and lists which nodes of each grammar define something."""

import re
from dataclasses import dataclass

MARKDOWN = "markdown"
ENDINGS = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "c": "c h",
    "cpp": "cc cpp cxx c++ hh hpp hxx h++ ipp tpp cu cuh",
    "csharp": "cs",
    "ruby": "rb rake gemspec",
    "php": "php",
    "kotlin": "kt kts",
    "swift": "swift",
    "shell": "sh bash zsh ksh bats",
    MARKDOWN: "md markdown mdx mdc",
}
BY_ENDING = {ending: name for name, endings in ENDINGS.items() for ending in endings.split()}
INTERPRETER = re.compile(rb"#!.{0,80}?\b(python|node|ruby|php|(?:ba|z|k|da)?sh)[\d.]*\b")
BY_INTERPRETER = {b"python": "python", b"node": "javascript", b"ruby": "ruby", b"php": "php"}
CPP_IN_A_HEADER = re.compile(
    rb"^[ \t]*+(?:(?:namespace|class) \w|namespace ?\{|template ?<|(?:public|private):|enum class "
    rb"|struct [\w ]{1,100}+:|virtual |USTRUCT\()",
    re.MULTILINE,
)


def language_of(path: str, source: bytes = b"") -> str | None:
    """Return the language by the file's ending, or for a script by its first line."""
    _, dot, ending = path.rpartition("/")[2].lower().rpartition(".")
    if not dot:
        script = INTERPRETER.match(source)
        return BY_INTERPRETER.get(script[1], "shell") if script else None
    if ending == "h" and CPP_IN_A_HEADER.search(source):
        return "cpp"
    return BY_ENDING.get(ending)


@dataclass(frozen=True)
class Grammar:
    module: str
    kinds: dict[str, str]  # the types of node that define something, and what they define
    containers: frozenset[str]  # the types of node that only hold definitions
    loader: str = "language"


def _grammar(package: str, containers: str, loader: str = "language", **kinds: str) -> Grammar:
    by_node = {node: kind.rstrip("_") for kind, nodes in kinds.items() for node in nodes.split()}
    return Grammar(
        f"tree_sitter_{package}", by_node, frozenset(["ERROR", *containers.split()]), loader
    )


def _script(package: str, loader: str = "language") -> Grammar:
    return _grammar(
        package,
        "export_statement lexical_declaration variable_declaration expression_statement"
        " ambient_declaration statement_block class_body interface_body object_type object"
        " if_statement else_clause parenthesized_expression unary_expression call_expression"
        " arguments function_expression",
        loader,
        function="function_declaration generator_function_declaration function_signature"
        " method_definition method_signature abstract_method_signature",
        class_="class_declaration abstract_class_declaration",
        interface="interface_declaration",
        enum="enum_declaration",
        type="type_alias_declaration",
        module="internal_module module",
        variable="variable_declarator assignment_expression pair",
        field="field_definition public_field_definition property_signature",
    )


def _c_family(package: str) -> Grammar:
    return _grammar(
        package,
        "preproc_if preproc_ifdef preproc_else preproc_elif linkage_specification"
        " declaration_list field_declaration_list template_declaration",
        function="function_definition",
        class_="class_specifier",
        struct="struct_specifier union_specifier",
        enum="enum_specifier",
        type="type_definition alias_declaration concept_definition",
        module="namespace_definition",
        macro="preproc_def preproc_function_def",
        variable="declaration field_declaration",
    )


GRAMMARS = {
    "python": _grammar(
        "python",
        "decorated_definition block expression_statement if_statement elif_clause else_clause"
        " try_statement except_clause finally_clause with_statement",
        function="function_definition",
        class_="class_definition",
        type="type_alias_statement",
        variable="assignment",
    ),
    "javascript": _script("javascript"),
    "typescript": _script("typescript", "language_typescript"),
    "tsx": _script("typescript", "language_tsx"),
    "go": _grammar(
        "go",
        "type_declaration const_declaration var_declaration var_spec_list struct_type"
        " interface_type field_declaration_list",
        function="function_declaration",
        method="method_declaration method_elem",
        type="type_spec type_alias",
        constant="const_spec",
        variable="var_spec field_declaration",
    ),
    "rust": _grammar(
        "rust",
        "declaration_list foreign_mod_item field_declaration_list enum_variant_list",
        function="function_item function_signature_item",
        struct="struct_item union_item",
        enum="enum_item",
        interface="trait_item",
        extension="impl_item",
        type="type_item associated_type",
        module="mod_item",
        macro="macro_definition",
        constant="const_item static_item",
        field="field_declaration enum_variant",
    ),
    "java": _grammar(
        "java",
        "class_body interface_body enum_body enum_body_declarations annotation_type_body",
        function="method_declaration constructor_declaration compact_constructor_declaration"
        " annotation_type_element_declaration",
        class_="class_declaration record_declaration",
        interface="interface_declaration annotation_type_declaration",
        enum="enum_declaration",
        field="field_declaration constant_declaration enum_constant",
    ),
    "c": _c_family("c"),
    "cpp": _c_family("cpp"),
    "csharp": _grammar(
        "c_sharp",
        "namespace_declaration declaration_list global_statement preproc_if preproc_else"
        " preproc_elif enum_member_declaration_list",
        function="method_declaration constructor_declaration local_function_statement",
        class_="class_declaration record_declaration",
        struct="struct_declaration",
        interface="interface_declaration",
        enum="enum_declaration",
        type="delegate_declaration",
        field="property_declaration field_declaration event_field_declaration"
        " enum_member_declaration",
    ),
    "ruby": _grammar(
        "ruby",
        "body_statement singleton_class if unless then else begin call argument_list do_block",
        function="method singleton_method",
        class_="class",
        module="module",
        constant="assignment",
    ),
    "php": _grammar(
        "php",
        "namespace_definition compound_statement declaration_list enum_declaration_list"
        " if_statement const_declaration",
        "language_php",
        function="function_definition method_declaration",
        class_="class_declaration trait_declaration",
        interface="interface_declaration",
        enum="enum_declaration",
        constant="const_element",
        field="property_declaration enum_case",
    ),
    "kotlin": _grammar(
        "kotlin",
        "class_body enum_class_body companion_object",
        function="function_declaration",
        class_="class_declaration object_declaration",
        type="type_alias",
        variable="property_declaration enum_entry",
    ),
    "swift": _grammar(
        "swift",
        "class_body enum_class_body protocol_body",
        function="function_declaration protocol_function_declaration init_declaration",
        class_="class_declaration",
        interface="protocol_declaration",
        type="typealias_declaration",
        variable="property_declaration protocol_property_declaration enum_entry",
    ),
    "shell": _grammar(
        "bash",
        "if_statement else_clause elif_clause compound_statement list declaration_command",
        function="function_definition",
        variable="variable_assignment",
    ),
}
