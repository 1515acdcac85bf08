"""The base class of every `aisquare` command."""

import traceback
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from memory.cli import keywords
from memory.cli.arguments import ActionSpec, HelpRequested, Parser, UsageError
from memory.cli.output import Output
from memory.cli.several import Several
from memory.core import caller
from memory.core.errors import AisquareError
from memory.projects import scope
from memory.store import failures, schema


class AisquareCommand(BaseCommand):
    """A management command whose `@action` methods parse, call one service and render."""

    requires_system_checks = []
    # The method to call when no subcommand is named.
    default_action = ""
    # Other names for a verb.
    aliases: dict[str, list[str]] = {}
    # Verbs that have verbs of their own, with their help. `user_add` is then `user add`.
    groups: dict[str, str] = {}
    out: Output

    @classmethod
    def actions(cls) -> dict[str, ActionSpec]:
        return {
            name: member.action
            for base in reversed(cls.__mro__)
            for name, member in vars(base).items()
            if isinstance(getattr(member, "action", None), ActionSpec)
        }

    @classmethod
    def summary(cls) -> str:
        return cls.help or cls.actions()["run"].summary

    @classmethod
    def add_actions(cls, parser: Parser) -> None:
        actions = cls.actions()
        if "run" in actions:
            _describe(parser, "run", actions["run"])
            return
        parser.description = cls.help
        parser.epilog = f"example:\n  aisquare {next(iter(actions.values())).example}"
        parser.set_defaults(method=cls.default_action)
        verbs = parser.add_subparsers(
            title="commands", metavar="COMMAND", required=not cls.default_action
        )
        below = {"": verbs}
        for method, spec in actions.items():
            # A trailing underscore lets a method be called `import` or `list`.
            name, summary = method.rstrip("_").replace("_", "-"), spec.summary.partition("\n")[0]
            group = name.partition("-")[0] if name.partition("-")[0] in cls.groups else ""
            if group not in below:
                below[group] = _add_group(verbs, group, cls.groups[group], spec.example)
            name = name.removeprefix(f"{group}-")
            leaf = below[group].add_parser(name, aliases=cls.aliases.get(name, ()), help=summary)
            _describe(leaf, method, spec)
        parser.add_global_flags()

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Parser:
        parser = _parser(type(self), subcommand)  # type: ignore[arg-type]
        if prog_name:
            return parser
        # Only `call_command` names no program.
        self.stealth_options = keywords.names(parser)
        return keywords.DeferredParser(parser)

    def with_verb(self, words: list[str]) -> list[str]:
        """Add a subcommand that the words imply. Most commands have none."""
        return words

    def parse(self, name: str, words: list[str]) -> Namespace:
        args: Namespace = self.create_parser("aisquare", name).parse_args(self.with_verb(words))
        return args

    def run_line(
        self,
        name: str,
        words: list[str],
        parse: "Callable[[AisquareCommand, str, list[str]], Namespace]" = parse,
    ) -> int:
        """Run a command line for the current caller, and give its exit code."""
        self.out = Output(json="--json" in words, verbose="-v" in words or "--verbose" in words)
        try:
            return self.perform(parse(self, name, words))
        except HelpRequested as request:
            caller.current().stdout.write(str(request))
            return 0
        except BrokenPipeError:
            raise
        except Exception as problem:
            return self.report(problem)

    def run_from_argv(self, argv: list[str]) -> None:
        raise SystemExit(self.run_line(argv[1], argv[2:]))

    def handle(self, *args: str, **options: Any) -> None:
        """Run for `call_command`: write to its streams, and raise CommandError on a failure."""
        parser = options.pop("parser")
        self.stdout.ending = self.stderr.ending = ""
        streams: dict[str, Any] = {"stdout": self.stdout, "stderr": self.stderr}
        who = replace(
            caller.current(),
            stdout_is_terminal=self.stdout.isatty(),
            state=caller.CallState(),
            **streams,
        )
        with caller.serving(who):
            try:
                words = keywords.command_line(parser, self.with_verb(list(args)), options)
                code = self.perform(parser.parse_args(words))
            except HelpRequested as request:
                self.stdout.write(str(request))
                return
            except (AisquareError, *failures.STORE_ERRORS) as problem:
                error = failures.explain(problem)
                raise CommandError(error.message, returncode=_exit_code(error)) from problem
        if code:
            raise CommandError(f"`{parser.prog}` exited with code {code}.", returncode=code)

    def perform(self, args: Namespace) -> int:
        given = vars(args)
        self.out = Output(
            json=given.get("json", False),
            quiet=given.get("quiet", False),
            verbose=given.get("verbose", False),
            color=not given.get("no_color"),
        )
        who = self.out.caller
        who.profile = given.get("profile")
        self.out.debug("answering from " + ("the resident" if who.in_resident else "this process"))
        handler = getattr(self, args.method)
        if handler.action.needs_store:
            schema.ensure()
        several = next((one for one in handler.action.args if isinstance(one, Several)), None)
        code = several.run(self.out, args, handler) if several else handler(args) or 0
        if notice := scope.parting_notice():
            self.out.warn(notice)
        return code

    def report(self, problem: Exception) -> int:
        error = failures.explain(problem)
        if error.code.startswith("store_") and self.out.caller.in_resident:
            # The caller can wait longer than the resident, and may see the store differently.
            self.out.caller.require_own_process()
        if self.out.verbose and not isinstance(problem, AisquareError):
            traceback.print_exception(problem, file=self.out.caller.stderr)
        self.out.fail(error)
        return _exit_code(error)


def _exit_code(error: AisquareError) -> int:
    return 2 if isinstance(error, UsageError) else 1


@cache
def _parser(command: type[AisquareCommand], name: str) -> Parser:
    parser = Parser(prog=f"aisquare {name}")
    command.add_actions(parser)
    return parser


def _add_group(verbs: Any, name: str, summary: str, example: str) -> Any:
    epilog = f"example:\n  aisquare {example}"
    parser = verbs.add_parser(name, help=summary, description=summary, epilog=epilog)
    parser.add_global_flags()
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def _describe(parser: Parser, method: str, spec: ActionSpec) -> None:
    parser.description = spec.summary
    parser.epilog = f"example:\n  aisquare {spec.example}"
    parser.set_defaults(method=method)
    for argument in spec.args:
        argument.add_to(parser)
    parser.add_global_flags()
