"""The public interface, as a set of lines."""

import argparse
import asyncio
import dataclasses
import inspect
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from aisquare_site import catalog, client, dispatch
from aisquare_site.api.root import api
from aisquare_site.hooks.handlers import HANDLERS
from aisquare_site.mcp import server
from memory.core import config
from tests.outside import CHECKOUT

RECORD = Path(__file__).with_name("interface.txt")
VARIABLE = re.compile(r'(?:get\(|switch\(| = )"(AISQUARE_\w+)"')


def recorded():
    return set(RECORD.read_text().splitlines())


def current(answers):
    lines = {f"hook {name}" for name in HANDLERS} | {f"setting {key}" for key in config.SETTINGS}
    lines |= {f"command {alias}" for alias in (*catalog.ALIASES, *dispatch.COMPLETION_FLAGS)}
    for name in catalog.NAMES:
        lines |= set(_commands(name, dispatch.command(name).create_parser("aisquare", name)))
    lines |= set(_routes()) | set(_mcp_tools()) | set(_python_api())
    for name, given in answers.items():
        lines |= {f"json {name} {path}" for answer in given for path in _key_paths(answer)}
    for package in ("aisquare_site", "memory", "bus", "snapshots"):
        for source in map(Path.read_text, (CHECKOUT / package).rglob("*.py")):
            lines |= {f"variable {name}" for name in VARIABLE.findall(source)}
            lines |= {f"error {code}" for code in re.findall(r'AisquareError\(\s*"(\w+)"', source)}
    return lines


def _routes():
    spec = api.get_openapi_schema()
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            yield f"route {method.upper()} {path}"
            for parameter in operation["parameters"]:
                yield f"route {method.upper()} {path} {parameter['name']}"
    for name, schema in spec["components"]["schemas"].items():
        yield from (f"schema {name} {field}" for field in schema.get("properties", ()))


def _python_api():
    for name in client.__all__:
        yield f"python {name}"
        if dataclasses.is_dataclass(public := getattr(client, name)):
            yield from (f"python {name} {field.name}" for field in dataclasses.fields(public))
            continue
        for method, function in inspect.getmembers(public, inspect.isfunction):
            if method == "__init__" or not method.startswith("_"):
                yield f"python {name}.{method}"
                _, *parameters = inspect.signature(function).parameters.values()
                for place, one in enumerate(parameters):
                    position = "" if one.kind is one.KEYWORD_ONLY else f" at {place}"
                    yield f"python {name}.{method} {one.name}{position}"


def _mcp_tools():
    with ThreadPoolExecutor(1) as pool:
        tools = pool.submit(asyncio.run, server.build().list_tools()).result()
    for tool in tools:
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name} {name}" for name in tool.input_schema["properties"])


def _commands(name, parser):
    yield f"command {name}"
    shared = {"-h", "--help", *(flag for arg in dispatch.GLOBAL_FLAGS for flag in arg.flags)}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for verb, leaf in action.choices.items():
                yield from _commands(f"{name} {verb}", leaf)
        for flag in action.option_strings:
            yield f"flag {flag}" if flag in shared else f"flag {name} {flag}"


def _key_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            key = "PROJECT" if key.startswith("prj_") else key
            yield f"{path}.{key}"
            # Residents come and go, so their details are not always there to record.
            if key != "processes":
                yield from _key_paths(item, f"{path}.{key}")
