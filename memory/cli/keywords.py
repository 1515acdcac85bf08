"""Turns the keywords of `call_command` into a command line.

Django hands keywords to a command unparsed, and matches them against the arguments of all its
subcommands at once. Parsed as flags instead, they get the checks that a typed command gets.
"""

from argparse import Action, ArgumentParser, Namespace, _AppendAction, _SubParsersAction
from collections.abc import Iterator
from typing import Any

from memory.cli.arguments import Parser

# Django's options for every command. `no_color` is a flag of ours too.
DJANGO_OPTIONS = ("stdout", "stderr", "verbosity", "force_color", "skip_checks", "traceback")


class DeferredParser(Parser):
    """Passes the words and the real parser on to `handle`, which also has the keywords."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(add_help=False)
        self.parser = parser

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        return Namespace(args=args, parser=self.parser, force_color=False, no_color=False)


def names(parser: ArgumentParser) -> tuple[str, ...]:
    """List every keyword that the command, or one of its subcommands, takes."""
    own = [name for action in parser._actions for name in _names_of(action)]
    below = [name for one in subcommands(parser).values() for name in names(one)]
    return (*DJANGO_OPTIONS, *own, *below)


def command_line(parser: ArgumentParser, words: list[str], options: dict[str, Any]) -> list[str]:
    """Add the keywords in `options` to `words`. One that the subcommand lacks is a TypeError."""
    for word in words:
        parser = subcommands(parser).get(word, parser)
    verbosity = options.get("verbosity", 1)
    given = {"quiet": verbosity == 0, "verbose": verbosity > 1} | options
    flags: list[str] = []
    positionals: dict[Action, Any] = {}
    for name, value in given.items():
        if name in DJANGO_OPTIONS:
            continue
        action = _action_for(parser, name, value)
        if action.option_strings:
            flags += _as_flags(action, name, value)
        else:
            positionals[action] = value
    values = [str(one) for action in parser._actions for one in _each(positionals.get(action))]
    # After `--`, a value is text even if it starts with a dash.
    end = words.index("--") if "--" in words else len(words)
    rest = [*words[end + 1 :], *values]
    return [*words[:end], *flags, *(["--", *rest] if rest else [])]


def subcommands(parser: ArgumentParser) -> dict[str, ArgumentParser]:
    return next((one.choices for one in parser._actions if isinstance(one, _SubParsersAction)), {})


def _names_of(action: Action) -> list[str]:
    flags = [flag[2:].replace("-", "_") for flag in action.option_strings if flag[:2] == "--"]
    return [] if isinstance(action, _SubParsersAction) else [*flags, action.dest]


def _action_for(parser: ArgumentParser, name: str, value: Any) -> Action:
    matches = [action for action in parser._actions if name in _names_of(action)]
    if not matches:
        raise TypeError(f"Unknown option for `{parser.prog}`: {name}.")
    if len(matches) == 1 or not value:
        return matches[0]
    # --user and --project both set `pool`.
    for action in matches:
        if action.const == value:
            return action
    raise TypeError(f"Give {name} one of: {', '.join(str(one.const) for one in matches)}.")


def _as_flags(action: Action, name: str, value: Any) -> Iterator[str]:
    flag = f"--{name.replace('_', '-')}"
    if flag not in action.option_strings:
        flag = min(action.option_strings)
    if value is False:
        yield from {f"--no-{flag[2:]}"} & set(action.option_strings)
    elif action.nargs == 0 or value is True:
        yield from [flag] if value else []
    elif isinstance(action, _AppendAction):
        yield from (f"{flag}={one}" for one in _each(value))
    elif value is not None:
        # Our flags that take several values at once have commas between them.
        yield f"{flag}={','.join(map(str, _each(value)))}"


def _each(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
