"""A guess points to the command that was meant, and does nothing itself."""

import io
import json
import shlex
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aisquare_site.cli import catalog, dispatch, guesses, synonyms
from aisquare_site.launcher import split_command
from memory.cli.arguments import UsageError
from memory.core import caller

MEANT = """
forget 1bcfc0                     | context remove 1bcfc0
forget                            | context remove ID
forget 'the old port'             | context search 'the old port'
forget --all                      | context remove --help
list                              | context list
ls --kind decision                | context list --kind decision
search 'how do we deploy?'        | recall 'how do we deploy?'
rules                             | rule list
rules add 'Use pnpm'              | rule add 'Use pnpm'
memories                          | context list
todo 'Fix it'                     | task add 'Fix it'
tasks --status todo               | task list --status todo
show tasks                        | task list
delete rule 1bcfc0                | rule remove 1bcfc0
rm tsk_01abc                      | task drop tsk_01abc
save use tabs --pin               | remember 'use tabs' --pin
add -- -x                         | remember -- -x
connect claude-code               | agents connect claude-code
keys                              | access key list
version                           | --version
-v                                | --version
undo 1bcfc0                       | context restore 1bcfc0
help forget                       | context remove --help
task help add                     | task add --help
claim 56nq55by                    | task claim 56nq55by
block 56nq55by                    | task block 56nq55by --reason TEXT
handoff                           | context handoff
task close 56nq55by               | task done 56nq55by
task 56nq55by                     | task show 56nq55by
task add Fix the bug              | task add 'Fix the bug'
task done 56nq55by -m 'All pass'  | task done 56nq55by --note 'All pass'
task list --staus todo            | task list --status todo
rule delete 1bcfc0                | rule remove 1bcfc0
rule approve 1bcfc0               | context approve 1bcfc0
team claim 56nq55by               | task claim 56nq55by
wiki Checkout                     | wiki show Checkout
learn search flaky                | recall flaky
access key delete key_3           | access key revoke key_3
note add hello                    | note hello
note list                         | team log --notes
tsak lsit                         | task list
Task_Add x                        | task add x
--profile work remembr x          | remember x --profile work
"""


def refusal(*argv):
    who = replace(caller.current(), stdout=io.StringIO(), stderr=io.StringIO())
    with caller.serving(who):
        assert dispatch.run(*split_command(list(argv))) == 2
    return who.stdout.getvalue() + who.stderr.getvalue()


def test_each_guess_points_first_to_its_command():
    rows = dict(map(str.strip, row.split("|")) for row in MEANT.strip().splitlines())
    pointed = {typed: refusal(*shlex.split(typed)).partition("mean `")[2] for typed in rows}
    assert {typed: said.partition("`")[0] for typed, said in pointed.items()} == {
        typed: f"aisquare {meant}" for typed, meant in rows.items()
    }


@pytest.mark.parametrize("typed", ["xyzzy", "flush", "log -n 0", "task add", "status all"])
def test_nothing_is_offered_where_nothing_fits(typed):
    said = refusal(*typed.split())
    assert "--help" in said and "Did you mean" not in said


def test_every_synonym_leads_to_a_command_and_is_none_itself():
    for word in (*guesses.COMMANDS, *guesses.NOUNS.keys() - catalog.ALIASES.keys()):
        assert word not in catalog.NAMES
        assert "Did you mean" in refusal(word), word
    for line in (line for lines in synonyms.COMMANDS.values() for line in lines):
        assert guesses._fitted(line.split(), []), line


def test_an_offered_line_can_be_pasted_and_the_guess_stored_nothing(world):
    fact = 'It\'s `$HOME`,  not "~"\nat all'
    problem = world.json("save", fact, code=2)
    assert (problem["error"], world.texts("list")) == ("usage", [])
    _, *words = shlex.split(problem["suggestions"][0])
    assert json.loads(world.run(*words).stdout)["text"] == fact


def test_a_verb_is_stored_as_text_after_two_dashes(world):
    assert world.json("remember", "--", "list")["text"] == "list"


def test_forgetting_by_a_word_offers_a_search_too():
    assert "`aisquare context search cents`" in refusal("forget", "cents")
    assert "search" not in refusal("forget", "1bcfc0")


def test_long_arguments_are_not_repeated():
    assert len(refusal("save", "word " * 5_000)) < 200


WORDS = [*guesses.COMMANDS, *guesses.NOUNS, *guesses.SEARCHES, *catalog.NAMES, "--", "--profile"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(WORDS) | st.text("-_ hA1\udcff", max_size=4), min_size=1, max_size=4)
)
def test_any_words_give_a_usage_error(argv):
    assert guesses.pointed(UsageError("No."), *split_command(argv)).code == "usage"
