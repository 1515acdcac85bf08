"""Runs a command by its name, in the resident and outside it alike, and prints the main help."""

from argparse import Namespace
from collections.abc import Iterable, Mapping
from contextlib import suppress

from aisquare_site import __version__
from aisquare_site.cli import catalog, guesses, synonyms
from aisquare_site.cli.commands import command, installed
from memory.cli.arguments import GLOBAL_FLAGS, UsageError
from memory.cli.base import AisquareCommand
from memory.cli.output import Output
from memory.core import caller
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
        code = command(name).run_line(name, words, _parse)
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
    fault = f"There is no command {name!r}." if name else "Name a command."
    out.fail(guesses.pointed(UsageError(f"{fault} See `aisquare --help`."), name, words))
    return 2


def _parse(loaded: AisquareCommand, name: str, words: list[str]) -> Namespace:
    """Parse a command's words. If they are a guess, the error points to what was meant."""
    if name in synonyms.NOT_TEXT:
        guesses.refuse_verb_as_text(name, words)
    try:
        args = loaded.parse(name, words)
    except UsageError as problem:
        raise guesses.pointed(problem, name, words) from None
    if not catalog.is_warm(name, args.method):
        caller.current().require_own_process()
    return args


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
