"""docs/limits.md states the numbers that the code holds."""

import pkgutil
import re
from datetime import timedelta
from pathlib import Path

from aisquare_site import launcher
from memory.core import config, limits
from tests.outside import CHECKOUT

UNITS = {
    "": [1],
    "KB": [1_000, 1 << 10],
    "MB": [1 << 20],
    "GB": [1 << 30],
    "million": [10**6, 1 << 20],
    "minutes": [timedelta(minutes=1)],
    "days": [timedelta(days=1)],
}
NUMBER = re.compile(rf"(\d+(?:,\d{{3}})*(?:\.\d+)?)(?: ({'|'.join(filter(None, UNITS))}))?")


def stated():
    page = (CHECKOUT / "docs/limits.md").read_text("utf-8")
    table = page.partition("\n## Sizes and waits\n")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:3] for line in table.splitlines() if line.startswith("|")][2:]
    return {what.strip(): limit for what, limit in rows if limit.strip()}


def tied():
    lines = Path(__file__).with_name("constants.txt").read_text("utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return {what: names.split() for what, names in rows}


def value_of(name):
    if name in config.SETTINGS:
        return config.SETTINGS[name].default
    name, _, key = name.partition(":")
    value = pkgutil.resolve_name(name) if "." in name else getattr(limits, name)
    return {str(own): one for own, one in value.items()}[key] if key else value


def test_every_number_in_the_table_is_a_constant_of_the_code():
    rows, constants = stated(), tied()
    assert rows.keys() == constants.keys(), "Each row needs a line in tests/limits/constants.txt."
    for what, limit in rows.items():
        for (number, unit), name in zip(NUMBER.findall(limit), constants[what], strict=True):
            readings = [float(number.replace(",", "")) * factor for factor in UNITS[unit]]
            assert value_of(name) in readings, (what, name)


def test_every_limit_is_in_the_table():
    named = {name for names in tied().values() for name in names}
    assert not set(filter(str.isupper, vars(limits))) - named


def test_the_launcher_which_imports_nothing_agrees():
    assert launcher.INPUT_BYTES == limits.INPUT_BYTES
