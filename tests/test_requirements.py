"""Every library that the source imports is declared, with both bounds, and locked."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name as normalised

TOP = Path(__file__).parents[1]
OURS = ("aisquare_site", "bus", "memory", "snapshots")
# Each of these exists only on some versions of Python.
BY_VERSION = {"compression", "backports", "Stemmer", "snowballstemmer"}
# Parsing every file would take seconds. ruff keeps each import on a line of its own.
IMPORT = re.compile(
    r"^ *(?:import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$|from (\w+)[\w.]* import )", re.MULTILINE
)
PLAIN = [
    Requirement(line)
    for line in (TOP / "requirements.txt").read_text().splitlines()
    if line and not line.startswith("#")
]
PROJECT = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]
EXTRAS = {name: [*map(Requirement, v)] for name, v in PROJECT["optional-dependencies"].items()}
FOR_USERS = [*PLAIN, *EXTRAS["brain"], *EXTRAS["postgres"], *EXTRAS["symbols"]]


def test_every_imported_library_is_declared():
    declared = {normalised(one.name) for one in FOR_USERS}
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
        and declared.isdisjoint(map(normalised, providers.get(module, [module])))
    }
    assert not undeclared, "Add these to requirements.txt."


def test_every_requirement_has_both_bounds():
    assert [r for r in FOR_USERS if {b.operator for b in r.specifier} != {">=", "<"}] == []


def test_the_lock_pins_every_requirement_within_its_bounds_and_names_no_registry():
    lines = (TOP / "requirements.lock").read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/]+)?", line)] == []
    pins = [(pin.name, str(pin.specifier)[2:]) for pin in map(Requirement, lines)]
    for wanted in [*FOR_USERS, *EXTRAS["dev"]]:
        versions = [version for name, version in pins if name == normalised(wanted.name)]
        assert versions and all(map(wanted.specifier.contains, versions)), f"`make lock`: {wanted}"


def test_the_symbols_extra_is_what_arm_linux_goes_without():
    left_out = [r for r in PLAIN if "aarch64" in str(r.marker)]
    assert [str(r).partition(";")[0] for r in left_out] == list(map(str, EXTRAS["symbols"]))


def test_make_names_a_python_that_is_too_old(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys; sys.version, sys.version_info = '3.9.6 (default)', (3, 9, 6)"
    )
    for target in ("run", "test"):
        done = subprocess.run(
            ["make", target, f"PYTHON={sys.executable}", f"VENV={tmp_path}/venv"],
            cwd=TOP,
            env={"PATH": os.environ["PATH"], "PYTHONPATH": tmp_path},
            capture_output=True,
            text=True,
        )
        assert done.returncode and "3.11 to 3.15" in done.stderr and "3.9.6" in done.stderr
    assert PROJECT["requires-python"] == ">=3.11,<3.16" and not (tmp_path / "venv").exists()
