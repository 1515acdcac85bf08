"""The same flag means the same in every command."""

import argparse
from collections import defaultdict

import pytest

from aisquare_site.cli import catalog, dispatch

# `access` acts on other users and projects, so it names them. The rest are released.
TAKES_A_VALUE_UNLIKE_ELSEWHERE = {
    "--check": {"task add", "task edit", "team merge", "team start"},
    "--project": {f"capture {verb}" for verb in ("status", "pause", "resume", "stop", "start")}
    | {"access user add"},
    "--user": {"access log"},
}
IS_A_SWITCH_UNLIKE_ELSEWHERE = {"--status": {"wiki ingest"}}
# A spelling that the docs teach, and the one that the rest of our commands use.
COMMON_SPELLINGS = {
    "--body": "--text",
    "--if-rev": "--revision",
    "--max-tokens": "--budget",
    "--summary": "--reason",
    "--tail": "--limit",
    "--this-project": "--project",
    "--why": "--reason",
}


def arguments_of(parser):
    for argument in parser._actions:
        if isinstance(argument, argparse._SubParsersAction):
            for leaf in dict.fromkeys(argument.choices.values()):
                yield from arguments_of(leaf)
        else:
            yield parser.prog.removeprefix("aisquare "), argument


@pytest.fixture(scope="module")
def arguments():
    parsers = (dispatch.command(name).create_parser("aisquare", name) for name in catalog.NAMES)
    return [pair for parser in parsers for pair in arguments_of(parser)]


def test_every_argument_has_help(arguments):
    assert [(command, one.dest) for command, one in arguments if not one.help] == []


def test_a_flag_takes_a_value_everywhere_or_nowhere(arguments):
    excepted = TAKES_A_VALUE_UNLIKE_ELSEWHERE | IS_A_SWITCH_UNLIKE_ELSEWHERE
    uses = defaultdict(lambda: defaultdict(list))
    for command, one in arguments:
        for flag in one.option_strings:
            if command not in excepted.get(flag, ()):
                uses[flag]["switch" if one.nargs == 0 else "value"].append(command)
    assert {flag: dict(kinds) for flag, kinds in uses.items() if len(kinds) > 1} == {}


def test_a_short_flag_always_comes_with_the_same_long_one(arguments):
    spellings = [(command, one.option_strings) for command, one in arguments]
    pairs = {tuple(flags[:2]) for _, flags in spellings if flags and len(flags[0]) == 2}
    assert ("-n", "--limit") in pairs
    for short, long in pairs:
        unlike = [command for command, flags in spellings if (short in flags) != (long in flags)]
        assert unlike == [], f"{short} is short for {long}"


@pytest.mark.parametrize(("rare", "common"), COMMON_SPELLINGS.items())
def test_the_common_spelling_works_wherever_a_rare_one_does(arguments, rare, common):
    having = [(command, one) for command, one in arguments if rare in one.option_strings]
    # There `--max-tokens` limits what agents spend, while `--budget` is the size of an answer.
    having = [(command, one) for command, one in having if command != "team start"]
    assert having
    assert [command for command, one in having if common not in one.option_strings] == []
