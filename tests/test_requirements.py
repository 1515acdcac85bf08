"""Every library that the source imports is declared, with both bounds."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

TOP = Path(__file__).parents[1]
OURS = ("aisquare_site", "bus", "memory", "snapshots")
# Each of these exists only on some versions of Python.
BY_VERSION = {"compression", "backports"}
# Parsing every file would take seconds. ruff keeps each import on a line of its own.
IMPORT = re.compile(
    r"^ *(?:import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$|from (\w+)[\w.]* import )", re.MULTILINE
)


def normalised(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def requirements():
    extras = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    lines = (TOP / "requirements.txt").read_text().splitlines()
    lines += extras["brain"] + extras["postgres"]
    return [line.partition(";")[0] for line in lines if line and not line.startswith("#")]


def test_every_imported_library_is_declared():
    declared = {normalised(re.match(r"[\w.-]+", line)[0]) for line in requirements()}
    imported = {
        plain or named: file.relative_to(TOP)
        for package in OURS
        for file in (TOP / package).rglob("*.py")
        for plain, named in IMPORT.findall(file.read_text("utf-8"))
    }
    assert {"django", "yaml", "psutil"} <= imported.keys()
    providers = packages_distributions()
    undeclared = {
        module: file
        for module, file in imported.items()
        if module not in {*OURS, *BY_VERSION, *sys.stdlib_module_names}
        and declared.isdisjoint(map(normalised, providers.get(module, [])))
    }
    assert not undeclared, "Add these to requirements.txt."


def test_every_requirement_has_both_bounds():
    assert [line for line in requirements() if not re.search(r">=[\d.]+,<[\d.]+$", line)] == []
