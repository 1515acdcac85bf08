"""Lists the product's interface, and picks the part of it that the user docs show.

An item is a pair of a subject and one of its names, such as ("command task add", "--role") or
("json task add", "title"). The name ITSELF stands for the subject.
"""

import argparse
import asyncio
import dataclasses
import inspect
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from aisquare_site import client
from aisquare_site.agents.hooks.handlers import HANDLERS
from aisquare_site.cli import catalog, dispatch
from aisquare_site.server.api.root import api
from aisquare_site.server.mcp import server
from memory.core import config
from tests.outside import CHECKOUT
from tests.promises import predecessor
from tests.promises.manual import WORD

RECORD = Path(__file__).with_name("interface.txt")
ITSELF = ""
VARIABLE = re.compile(r'(?:get\(|switch\(| = )"(AISQUARE_\w+)"')
ERROR = re.compile(r'AisquareError\(\s*"(\w+)"')


def recorded():
    return parse(RECORD.read_text("utf-8"))


def parse(record):
    lines = (line.partition(":") for line in record.splitlines())
    return {(subject, name) for subject, _, names in lines for name in (ITSELF, *names.split())}


def as_record(items):
    """A line for each subject, with its names after a colon."""
    lines = []
    for subject, own in groupby(sorted(items), lambda item: item[0]):
        names = " ".join(name for _, name in own if name)
        lines.append(f"{subject}: {names}\n" if names else f"{subject}\n")
    return "".join(lines)


def current(answers):
    """All that the product has. `answers` holds the JSON that each command gave."""
    items = {("hooks", name) for name in HANDLERS} | {("settings", key) for key in config.SETTINGS}
    items |= {(f"command {alias}", ITSELF) for alias in catalog.ALIASES}
    items |= {("flags", flag) for flag in dispatch.COMPLETION_FLAGS}
    for name in catalog.NAMES:
        items |= set(_commands(name, dispatch.command(name).create_parser("aisquare", name)))
    items |= {*_routes(), *_mcp_tools(), *_python_api()}
    for name, given in answers.items():
        items |= {(f"json {name}", path) for answer in given for path in _key_paths(answer)}
    for package in ("aisquare_site", "memory", "bus", "snapshots"):
        for source in (file.read_text("utf-8") for file in (CHECKOUT / package).rglob("*.py")):
            items |= {("variables", name) for name in VARIABLE.findall(source)}
            items |= {("errors", code) for code in ERROR.findall(source)}
    return _with_subjects(items)


def promised(items, manual):
    """The items that `manual` shows, or that aisquare-cli had."""
    return _with_subjects({item for item in items if _is_promised(*item, manual)})


def _with_subjects(items):
    return items | {(subject, ITSELF) for subject, _ in items}


def _is_promised(subject, name, manual):
    """A name is shown if one passage has both it and its subject as code."""
    kind, _, about = subject.partition(" ")
    # Placeholders in a route, and a parameter's position, may be written in any way.
    named, words = (set(WORD.findall(re.sub(r"\{\w+\}|@\d+", "", one))) for one in (about, name))
    match kind:
        case "flags":
            return name in manual.whole.words or name in predecessor.FLAGS.split()
        case "variables":
            # A table of them gives the prefix once.
            in_table = {"AISQUARE_", name.removeprefix("AISQUARE_")}
            return any(name in one.words or in_table <= one.words for one in manual.sections)
        case "hooks" | "settings":
            return bool(name and re.search(rf"\b{re.escape(name)}\b", manual.whole.text))
        case "errors":
            return name in manual.whole.words or name in predecessor.ERRORS.split()
        case "json":
            is_inherited = words <= set(predecessor.KEYS.get(about, "").split())
            is_shown = any(named <= one.words and words <= one.keys for one in manual.sections)
            return bool(name) and (is_inherited or is_shown)
        case "python":
            # An example calls a method on a variable, and the constructor by its class.
            named = {about.removesuffix(".__init__").rpartition(".")[2]}
            passages = manual.pages
        case "route" | "tool":
            passages = manual.paragraphs
        case _:
            passages = manual.sections
    return any(named | words <= one.words for one in passages)


def _commands(name, parser):
    yield f"command {name}", ITSELF
    shared = {"-h", "--help", *(flag for arg in dispatch.GLOBAL_FLAGS for flag in arg.flags)}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for verb, leaf in action.choices.items():
                yield from _commands(f"{name} {verb}", leaf)
        for flag in action.option_strings:
            yield "flags" if flag in shared else f"command {name}", flag


def _routes():
    """Each route, with its parameters and the fields of its request and its replies."""
    spec = api.get_openapi_schema()
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            names = [ITSELF, *(parameter["name"] for parameter in operation["parameters"])]
            for body in (operation.get("requestBody", {}), *operation["responses"].values()):
                for content in body.get("content", {}).values():
                    names += _fields(content.get("schema", {}), spec["components"]["schemas"])
            subject = f"route {method.upper()} {path.removeprefix('/api/v1/')}"
            yield from ((subject, name) for name in names)


def _fields(schema, schemas):
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    choices = [*schema.get("anyOf", ()), *schema.get("allOf", ())]
    return [*schema.get("properties", ()), *(n for one in choices for n in _fields(one, schemas))]


def _mcp_tools():
    with ThreadPoolExecutor(1) as pool:
        tools = pool.submit(asyncio.run, server.build().list_tools()).result()
    for tool in tools:
        yield from ((f"tool {tool.name}", n) for n in (ITSELF, *tool.input_schema["properties"]))


def _python_api():
    """A parameter that can be given by position has it after an @."""
    for name in client.__all__:
        yield f"python {name}", ITSELF
        if dataclasses.is_dataclass(public := getattr(client, name)):
            yield from ((f"python {name}", field.name) for field in dataclasses.fields(public))
            continue
        for method, function in inspect.getmembers(public, inspect.isfunction):
            if method == "__init__" or not method.startswith("_"):
                yield f"python {name}.{method}", ITSELF
                _, *parameters = inspect.signature(function).parameters.values()
                for place, one in enumerate(parameters):
                    position = "" if one.kind is one.KEYWORD_ONLY else f"@{place}"
                    yield f"python {name}.{method}", one.name + position


def _key_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (own := f"{path}.{key}" if path else key)
            # Residents come and go, so their details are not always there to record.
            if key != "processes":
                yield from _key_paths(item, own)
