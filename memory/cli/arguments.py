"""Declares a command's arguments, and holds the parser that reads them."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from django.core.management.base import CommandParser

from memory.core import caller, limits, text, textfiles
from memory.core.errors import AisquareError

Handler = TypeVar("Handler", bound=Callable[..., Any])

# The name of a file may be any bytes.
_FILE_NAMES = ("PATH", "FILE", "DIR")


class UsageError(AisquareError):
    def __init__(self, message: str) -> None:
        super().__init__("usage", message)


class HelpRequested(Exception):
    """Carries the help text, since argparse would print it to this process's stdout."""


class Arg:
    """The parameters of one `add_argument` call, kept so that commands can share them."""

    def __init__(self, *flags: str, **options: Any) -> None:
        self.flags, self.options = flags, options

    def add_to(self, parser: "argparse._ActionsContainer") -> None:
        added = parser.add_argument(*self.flags, **self.options)
        # shtab takes a dict of choices for subcommands.
        added.choices = added.choices and list(added.choices)
        if added.type is None and added.metavar not in _FILE_NAMES:
            added.type = utf8


class Either(Arg):
    """A group of arguments of which at most one may be given."""

    def __init__(self, *choices: Arg) -> None:
        self.choices = choices

    def add_to(self, parser: "argparse._ActionsContainer") -> None:
        group = parser.add_mutually_exclusive_group()
        for choice in self.choices:
            choice.add_to(group)


def flag(*flags: str, help: str) -> Arg:
    return Arg(*flags, action="store_true", help=help)


def repeated(name: str, metavar: str, help: str, **options: Any) -> Arg:
    return Arg(name, action="append", metavar=metavar, help=f"{help} Repeatable.", **options)


def limit(default: int | None) -> Arg:
    shown = f" (default {default})" if default else ""
    return Arg(
        "-n", "--limit", type=positive, default=default, metavar="N", help=f"At most N{shown}."
    )


def utf8(typed: str) -> str:
    """Refuse bytes that are not UTF-8, which would vanish from the text when it is stored."""
    try:
        typed.encode()
    except UnicodeEncodeError as problem:
        before = text.one_line(typed[max(problem.start - 30, 0) : problem.start])
        where = f"after {before!r}" if before else "at its start"
        message = f"An argument is not UTF-8, {where}. Type it in a UTF-8 terminal, or convert it."
        raise AisquareError("invalid_value", message) from None
    return typed


def positive(typed: str) -> int:
    """Parse a whole number from 1 up to the limit on rows."""
    if not (typed.isdecimal() and len(typed) < 10 and 0 < int(typed) <= limits.ROWS):
        raise argparse.ArgumentTypeError(f"use a whole number from 1 to {limits.ROWS:,}")
    return int(typed)


def seconds(most: int) -> Callable[[str], float]:
    """Return an argument type for a number of seconds, up to `most`."""

    def number_of_seconds(typed: str) -> float:
        if not 0 <= float(typed) <= most:
            raise argparse.ArgumentTypeError(f"use a number of seconds from 0 to {most:,}")
        return float(typed)

    return number_of_seconds


def text_or_stdin(typed: str | None) -> str:
    """Return the typed text, or standard input if the text is `-` or is missing."""
    who = caller.current()
    if typed is None and who.stdin_is_terminal:
        raise UsageError("Give the text as an argument, or pipe it in.")
    if typed in (None, "-"):
        return textfiles.decode(who.read_stdin(), "standard input").text
    return typed


AS = Arg(
    "--as", dest="acting_as", metavar="SESSION", help="Act as this session (its id, or the start)."
)

# Suppressed defaults let a flag stand before or after a subcommand.
GLOBAL_FLAGS = (
    Arg("--json", action="store_true", help="Print data as JSON."),
    Arg("-q", "--quiet", action="store_true", help="Print only what was asked for."),
    Arg("-v", "--verbose", action="store_true", help="Print diagnostics and tracebacks."),
    Arg("--no-color", action="store_true", help="Print no colours."),
    Arg("--profile", metavar="NAME", help="Use a separate config."),
)


@dataclass(frozen=True)
class ActionSpec:
    """What `@action` records about a subcommand."""

    summary: str
    example: str
    args: Sequence[Arg]
    needs_store: bool


def action(
    summary: str, example: str, *args: Arg, needs_store: bool = True
) -> Callable[[Handler], Handler]:
    """Mark a method as a subcommand, or, if it is called `run`, as the whole command."""

    def mark(handler: Handler) -> Handler:
        handler.action = ActionSpec(summary, example, args, needs_store)  # type: ignore[attr-defined]
        return handler

    return mark


class Parser(CommandParser):
    """An argument parser that raises its errors and its help, and accepts text with dashes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, **options)

    def add_global_flags(self) -> None:
        group = self.add_argument_group("global options")
        for argument in GLOBAL_FLAGS:
            group.add_argument(*argument.flags, default=argparse.SUPPRESS, **argument.options)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Parse, letting an option's value start with a dash, as in `--detail --no-verify`."""
        # argparse's time grows with the square of the number of flags.
        if sum(word.startswith("-") for word in args) > limits.FLAGS:
            raise UsageError(f"There are over {limits.FLAGS:,} flags. Give fewer.")
        words: list[str] = []
        options = self._option_string_actions
        for word in args:
            last = options.get(words[-1]) if words and "--" not in words else None
            is_dashed_text = word.startswith("-") and word not in (*options, "--")
            if last and last.nargs is None and is_dashed_text:
                words[-1] += f"={word}"
            else:
                words.append(word)
        return super().parse_known_args(words, namespace)

    def _parse_optional(self, arg_string: str) -> Any:
        """Treat a sentence such as "-v is broken" as text. argparse would read it as a flag."""
        is_sentence = " " in arg_string.partition("=")[0]
        return None if is_sentence else super()._parse_optional(arg_string)

    def error(self, message: str) -> NoReturn:
        """Raise a UsageError. If the subcommand is missing or mistyped, list those that exist."""
        nested = [one for one in self._actions if isinstance(one, argparse._SubParsersAction)]
        if nested and message.endswith("required: COMMAND"):
            message = f"Name a command: {', '.join(nested[0].choices)}"
        elif nested and message.startswith("argument COMMAND: invalid choice: "):
            typed = message.partition("choice: ")[2].rpartition(" (choose from")[0]
            message = f"There is no command {typed}. Use one of {', '.join(nested[0].choices)}"
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def print_help(self, file: Any = None) -> NoReturn:
        raise HelpRequested(self.format_help())


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str, **_: Any) -> None:
        super().__init__(prog, max_help_position=26, width=min(caller.current().columns, 100) - 2)
