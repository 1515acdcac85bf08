"""Runs a command by its name, in the resident and outside it alike, and prints the main help."""

import difflib
from collections.abc import Iterable, Mapping
from contextlib import suppress

from django.core.management import get_commands, load_command_class

from aisquare_site import __version__
from aisquare_site.cli import catalog
from memory.cli.arguments import GLOBAL_FLAGS, UsageError
from memory.cli.base import AisquareCommand
from memory.cli.output import Output
from memory.store import failures
from memory.sync.client import schedule

# Flags that aisquare-cli offered in place of a command.
COMPLETION_FLAGS = {"--show-completion": [], "--install-completion": ["--install"]}
ALL = "--all"


def run(name: str, words: list[str]) -> int:
    """Run a command line, and return its exit code."""
    out = Output(json="--json" in words)
    if name == "help":
        name = words[0] if words and not words[0].startswith("-") else ""
        words = [*words[bool(name) :], "--help"]
    for flag, replacement in COMPLETION_FLAGS.items():
        if words[:1] == [flag]:
            name, words = "completion", [*replacement, *filter(None, [name]), *words[1:]]
    name = catalog.ALIASES.get(name, name)
    if name in installed([name]):
        code = command(name).run_line(name, words)
        if code == 0 and name in schedule.READERS:
            with suppress(*failures.STORE_ERRORS):
                schedule.wake_if_due()
        return code
    if not name and {"-V", "--version"} & set(words):
        out.show({"version": __version__}, f"aisquare {__version__}")
        return 0
    if not name and (not words or {"-h", "--help"} & set(words)):
        out.caller.stdout.write(overview(whole=ALL in words))
        return 0 if words else 2
    close = difflib.get_close_matches(name, installed(), 1)
    fix = f"Did you mean `{close[0]}`?" if close else "See `aisquare --help`."
    out.fail(
        UsageError(f"There is no command {name!r}. {fix}" if name else f"Name a command. {fix}")
    )
    return 2


def installed(names: Iterable[str] = catalog.NAMES) -> list[str]:
    """Return those of the names that are in the catalog, and whose app is installed."""
    return [name for name in names if name in catalog.NAMES and name in get_commands()]


def command(name: str) -> AisquareCommand:
    loaded = load_command_class(get_commands()[name], name)
    assert isinstance(loaded, AisquareCommand)
    return loaded


def overview(*, whole: bool) -> str:
    """Return the main help.

    Unless `whole`, it describes only the first commands to learn, so that it fits two small
    screens.
    """
    lines = [
        "One lasting memory and one team bus for coding agents.",
        "",
        "usage: aisquare COMMAND [options]    (or `asq`; every command has --help)",
    ]
    for group, names in _offered(catalog.GROUPS if whole else catalog.FIRST):
        lines += ["", group, *map(_described, names)]
    if not whole:
        lines += ["", f"All commands, by job (`aisquare help {ALL}` describes each)"]
        lines += [f"  {group:<12}{', '.join(names)}" for group, names in _offered(catalog.GROUPS)]
    lines += ["", "Options, before or after the command"]
    for argument in GLOBAL_FLAGS:
        flags = " ".join([", ".join(argument.flags), argument.options.get("metavar", "")])
        lines.append(f"  {flags:<17}{argument.options['help']}")
    lines += [f"  {'-V, --version':<17}Print the version.", ""]
    examples = (f"  aisquare {example}" for example in catalog.EXAMPLES)
    return "\n".join([*lines, "examples:", *examples, ""])


def _offered(groups: Mapping[str, Iterable[str]]) -> list[tuple[str, list[str]]]:
    return [(group, found) for group, names in groups.items() if (found := installed(names))]


def _described(name: str) -> str:
    summary = command(name).summary().partition("\n")[0]
    aliases = "".join(f" (or `{alias}`)" for alias, to in catalog.ALIASES.items() if to == name)
    return f"  {name:<12}{summary}{aliases}"
