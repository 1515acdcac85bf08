"""Generated input for our parsers. These runs are short and seeded; `make fuzz` makes them long."""

import copy
import json
import math
import time
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from aisquare_site.agents.adapters.registry import AGENTS
from aisquare_site.agents.hooks import faults
from aisquare_site.agents.hooks.handlers import HANDLERS
from snapshots.files import ignorefiles
from tests import outside
from tests.inprocess import InProcess
from tests.limits import caps
from tests.limits.parsers import ANYWHERE, PARSERS, PROSE, read_transcript
from tests.memory.transcripts import writing

SECONDS = float(outside.ENVIRON.get("AISQUARE_TEST_FUZZ_S", 0))

SCALARS = st.sampled_from(
    [None, True, 0, -1, 1.5, 10**30, 1e308, math.inf, math.nan, "", "/", "\ud800", "a" * 300]
) | st.sampled_from([*ANYWHERE, "/\0", "/\ud800", "0001-01-01T00:00:00+23:59", "{}", "[1]"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "text", "id", "path"]), inner, max_size=2)
    ),
    max_leaves=3,
)


def fuzz(check, *strategies, examples=60):
    options = settings(
        max_examples=200 if SECONDS else examples,
        derandomize=not SECONDS,
        suppress_health_check=list(HealthCheck),
    )

    @options
    @given(st.tuples(*strategies))
    def run(arguments):
        note(repr(arguments))
        with caps.cpu_cap(20):
            check(*arguments)

    until = time.monotonic() + SECONDS
    run()
    while time.monotonic() < until:
        run()


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


def places(value, path=()):
    inside = enumerate(value) if isinstance(value, list) else ()
    for key, item in value.items() if isinstance(value, dict) else inside:
        yield (*path, key)
        yield from places(item, (*path, key))


def damaged(sample):
    """The sample, with a few of its values replaced by any others."""

    def changed(changes):
        value = copy.deepcopy(sample)
        for (*path, last), new in changes:
            with suppress(LookupError, TypeError):
                reduce(getitem, path, value)[last] = copy.deepcopy(new)
        return value

    change = st.tuples(st.sampled_from(list(places(sample))), VALUES)
    return st.lists(change, min_size=1, max_size=4).map(changed)


@pytest.mark.parametrize("name", PARSERS)
def test_any_text_is_read_or_refused(name):
    fuzz(PARSERS[name].read, texts(PARSERS[name].pieces))


@pytest.mark.skipif(not SECONDS, reason="only in `make fuzz`")
@pytest.mark.parametrize("name", PARSERS)
def test_a_repeated_piece_takes_linear_time(name):
    parser = PARSERS[name]
    pieces = [piece + tail for piece in parser.pieces for tail in ("", "a", "\n")]
    costs = {one: caps.cost(parser.read, one * (6_000 // len(one)), cap=5) for one in pieces}
    for piece in sorted(costs, key=costs.get)[-5:]:
        assert not caps.outgrows(parser.read, piece.__mul__, 6_000 // len(piece)), piece


@pytest.mark.parametrize(
    "client",
    [
        *("claude_code", "codex", "older_codex", "gemini", "older_gemini", "opencode_export"),
        *("copilot", "cursor", "chatgpt"),
    ],
)
def test_a_transcript_with_any_values_is_read(client, home):
    file = getattr(writing, client)(home, str(home), "5e55" * 8, writing.STORY)
    lines = file.read_text().splitlines() if file.suffix == ".jsonl" else [file.read_text()]

    def check(rows):
        file.write_text("\n".join(map(json.dumps, rows)))
        read_transcript(file)

    fuzz(check, damaged(list(map(json.loads, lines))), examples=30)


def test_a_hook_makes_what_it_can_of_any_payload(store):
    world, folder = InProcess(store), str(store.repo)
    call = {"command": "make test", "file_path": f"{folder}/a.py", "edits": [{"new_string": "a"}]}
    sample = {
        **dict.fromkeys(("session_id", "sessionId", "conversation_id", "conversationId"), "a" * 32),
        **dict.fromkeys(("prompt", "last_assistant_message", "message"), "Always use pnpm."),
        **dict.fromkeys(("tool_input", "toolArgs"), call),
        **dict.fromkeys(("workspace_roots", "workspacePaths"), (folder,)),
        **dict.fromkeys(("source", "reason", "notification_type", "hook_event_name"), "startup"),
        **dict.fromkeys(("tool_response", "toolResult"), {"exit_code": 0}),  # noqa: RUF024
        "cwd": folder,
        "transcript_path": f"{folder}/t.jsonl",
        "pid": 1,
    }

    def check(agent, hook, tool, payload, prompt):
        payload |= {"tool_name": tool, "toolName": tool} | ({"prompt": prompt} if prompt else {})
        done = world.run("hook", hook, "--agent", agent, stdin=json.dumps(payload))
        fault = faults.log_file().exists() and faults.log_file().read_text()
        faults.log_file().unlink(missing_ok=True)
        assert not (fault or done.stderr)

    fuzz(
        check,
        st.sampled_from(
            [name for name, agent in AGENTS.items() if agent.has_hooks and name != "git"]
        ),
        st.sampled_from([hook for hook in HANDLERS if hook != "wait"]),
        st.sampled_from(["Bash", "Edit", "apply_patch", "bash", "edit", "run_shell_command"]),
        damaged(json.loads(json.dumps(sample))),
        st.none() | texts(PROSE),
    )


def test_an_ignore_pattern_means_what_it_did_before_it_was_made_linear():
    def check(line, parts, ending):
        path = "/".join(parts) + ending
        theirs = GitIgnoreSpec.from_lines([ignorefiles._inside_only(line)], backend="simple")
        ours = GitIgnoreSpec(ignorefiles._patterns(line), backend="simple")
        assert ours.check_file(path) == theirs.check_file(path)

    segments = st.sampled_from(["**", "**", "a", "b", "*", "a*", "*b", "*a*b", "?*a*", "*[ab]*a"])
    fuzz(
        check,
        st.builds(str.__add__, st.lists(segments, max_size=6).map("/".join), st.sampled_from("/ ")),
        st.lists(st.text("ab", min_size=1, max_size=4), min_size=1, max_size=7),
        st.sampled_from(["", "/"]),
        examples=200,
    )
