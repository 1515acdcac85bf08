"""Every regular expression in the source, and whether it is searched for or tried in one place."""

import ast
import importlib
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import aisquare_site

ROOT = Path(aisquare_site.__file__).parent.parent
PACKAGES = ("aisquare_site", "bus", "memory", "snapshots")
RUN_ON_IMPORT = ("__main__", "asgi")
# Where each function of `re` takes its flags.
FLAGS_AT = {"compile": 1, "split": 3, "sub": 4, "subn": 4} | dict.fromkeys(
    ("search", "match", "fullmatch", "findall", "finditer"), 2
)
ANCHORED = {"match", "fullmatch"}
# Functions of ours that compile their argument, and the flags that they add.
COMPILERS = {"compiled": re.ASCII}


@dataclass(frozen=True)
class Use:
    where: str
    pattern: re.Pattern
    method: str


def collect():
    """The uses that could be read, and the functions that build a pattern from their arguments."""
    trees = {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): tree
        for package in PACKAGES
        for file in sorted((ROOT / package).rglob("*.py"))
        if file.stem not in RUN_ON_IMPORT and (tree := ast.parse(file.read_text("utf-8")))
    }
    modules = {name: importlib.import_module(name) for name in trees}
    methods, built = defaultdict(dict), set()
    for name, tree in trees.items():
        for node, parent, function in _nodes(tree):
            if isinstance(node, ast.Call) and (call := _call_of_re(node)):
                try:
                    pattern = _pattern(node, call, modules[name])
                except NameError:
                    if function:
                        built.add(f"{name}.{function}")
                    continue
                # What is only given a name here is judged where the name is used.
                if call in ("compile", *COMPILERS):
                    if not function and isinstance(parent, ast.Assign):
                        continue
                    call = getattr(parent, "attr", "search")
                methods[pattern].setdefault(call, f"{name}:{node.lineno}")
            elif isinstance(pattern := _named(node, modules[name]), re.Pattern):
                method = getattr(parent, "attr", "search")
                if method != "pattern":
                    methods[pattern].setdefault(method, f"{name}:{node.lineno}")
    for name, module in modules.items():
        for constant, value in vars(module).items():
            for pattern in _within(value) if constant.isupper() else ():
                methods[pattern] = methods[pattern] or {"search": f"{name}.{constant}"}
    return [_hardest(pattern, used) for pattern, used in methods.items()], built


def _hardest(pattern, used):
    for method, where in used.items():
        if method not in ANCHORED:
            return Use(where, pattern, "search")
    method = "fullmatch" if "fullmatch" in used else "match"
    return Use(used[method], pattern, method)


def _nodes(parent, function=""):
    for node in ast.iter_child_nodes(parent):
        yield node, parent, function
        yield from _nodes(node, node.name if isinstance(node, ast.FunctionDef) else function)


def _call_of_re(node):
    called = node.func
    if isinstance(called, ast.Name) and called.id in COMPILERS:
        return called.id
    is_of_re = isinstance(called, ast.Attribute) and getattr(called.value, "id", "") == "re"
    return called.attr if is_of_re and called.attr in FLAGS_AT else None


def _pattern(node, call, module):
    def value(expression):
        """In an f-string, a word stands for whatever is known only when the function runs."""
        parts = ast.walk(expression) if isinstance(expression, ast.JoinedStr) else ()
        words = {part.id: "word" for part in parts if isinstance(part, ast.Name)}
        return eval(compile(ast.Expression(expression), "pattern", "eval"), words | vars(module))

    flags = [keyword.value for keyword in node.keywords if keyword.arg == "flags"]
    flags += node.args[FLAGS_AT.get(call, 1) :]
    return re.compile(value(node.args[0]), value(flags[0]) if flags else COMPILERS.get(call, 0))


def _named(node, module):
    """What `NAME` or `module.NAME` stands for, where it is read."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        return vars(module).get(node.id)
    if isinstance(node, ast.Attribute) and type(owner := _named(node.value, module)) is type(re):
        return vars(owner).get(node.attr)
    return None


def _within(value):
    if type(value) is re.Pattern:
        yield value
    elif type(value) in (tuple, list, dict):
        for item in value.items() if type(value) is dict else value:
            yield from _within(item)
