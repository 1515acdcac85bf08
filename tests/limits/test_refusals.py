"""Past each limit the answer is quick and clear, under caps on memory and processor time."""

import json
import os
import sqlite3
import zipfile
from argparse import ArgumentTypeError, _SubParsersAction
from contextlib import closing
from pathlib import Path

import pytest

from aisquare_site.agents.hooks import faults
from aisquare_site.cli import catalog, dispatch
from memory.core import limits
from memory.core.errors import AisquareError
from tests.inprocess import InProcess
from tests.limits.caps import capped
from tests.memory.transcripts import writing
from tests.world import CODER

pytestmark = [
    pytest.mark.sqlite,
    pytest.mark.skipif(not Path("/proc/self").exists(), reason="reads /proc for its caps"),
]

SECONDS, MEGABYTES = 15, 600
CONFIG, SETTINGS, CODEX = ".aisquare/config.toml", ".claude/settings.json", ".codex/config.toml"
PIPE, ENDLESS = object(), object()
DEEP = 100_000
LAUGHS = "a: &a [x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefghijk", "bcdefghijkl", strict=True)
)
WIDE_TABLE = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 250 + "\n"
MARKS = "\u0f74\u0f72"


def over(limit):
    return "x" * (limit + 1)


def many(flag, limit, value="v{}"):
    return [word for number in range(limit + 1) for word in (flag, value.format(number))]


def skill(name="a", description="Use it."):
    return f"---\nname: {name}\ndescription: {description}\n---\nDo it.\n"


def bomb(compression, size):
    def write(path):
        with zipfile.ZipFile(path, "w", compression) as archive:
            archive.writestr("conversations.json", b" " * size)

    return write


def sparse(size):
    def write(path):
        path.touch()
        os.truncate(path, size)

    return write


# What the message must hold, the command's words, and the files in the home. `-` is standard input.
REFUSED = {
    "entry": lambda: ("100,000", ["remember", over(limits.TEXT_CHARS)], {}),
    "note": lambda: ("100,000", ["note", over(limits.TEXT_CHARS)], {}),
    "detail": lambda: ("100,000", ["task", "add", "a", "--detail", over(limits.TEXT_CHARS)], {}),
    "title": lambda: ("500", ["task", "add", over(limits.TITLE_CHARS)], {}),
    "key": lambda: ("500", ["task", "add", "a", "--key", over(limits.TITLE_CHARS)], {}),
    "check": lambda: ("1,000", ["task", "add", "a", "--check", over(limits.PATH_CHARS)], {}),
    "role": lambda: ("100", ["task", "add", "a", "--role", over(limits.NAME_CHARS)], {}),
    "needs": lambda: ("100", ["task", "add", "a", *many("--needs", limits.NEEDS)], {}),
    "tag": lambda: ("100", ["remember", "a", "--tag", over(limits.NAME_CHARS)], {}),
    "tags": lambda: ("50", ["remember", "a", *many("--tag", limits.TAGS)], {}),
    "path": lambda: ("1,000", ["remember", "a", "--file", over(limits.PATH_CHARS)], {}),
    "files": lambda: ("100", ["remember", "a", *many("--file", limits.FILES)], {}),
    "why": lambda: ("10,000", ["remember", "a", "--why", over(limits.WHY_CHARS)], {}),
    "globs": lambda: ("50", ["rule", "add", "a", *many("--on-path", limits.GLOBS)], {}),
    "glob": lambda: ("1,000", ["rule", "add", "a", "--on-command", over(limits.PATH_CHARS)], {}),
    "flags": lambda: ("2,000", ["remember", "a", *many("--tag", 60_000)], {}),
    "priority": lambda: ("priority", ["task", "add", "a", "--priority", "9" * 20], {}),
    "budget": lambda: ("9500", ["config", "set", "briefing.budget", "9" * 5_000], {}),
    "conditions": lambda: ("50", ["wiki", "query", *many("--where", 50)], {}),
    "deep condition": lambda: ("JSON", ["wiki", "query", "--where", '{"a":' * DEEP], {}),
    "stdin": lambda: ("32 MB", ["remember", "-"], {"-": over(limits.INPUT_BYTES)}),
    "page": lambda: ("1,000,000", ["wiki", "new", "A", "--body", over(limits.PAGE_CHARS)], {}),
    "source": lambda: ("5,000,000", ["wiki", "ingest", "~/a.txt"], {"a.txt": over(5_000_000)}),
    "links": lambda: (
        "20,000",
        ["wiki", "new", "A", "--body", " ".join(many("", limits.PAGE_LINKS, "[[{}]]"))],
        {},
    ),
    "endless page": lambda: ("32 MiB", ["wiki", "new", "A", "--file", "/dev/zero"], {}),
    "endless import": lambda: ("64 MiB", ["context", "import", "/dev/zero"], {}),
    "huge import": lambda: ("64 MiB", ["import", "~/a.md"], {"a.md": sparse(1 << 40)}),
    "lines": lambda: ("1,000,000", ["context", "import", "~/a.md"], {"a.md": "- a\n" * 9_000_000}),
    "items": lambda: ("500,000", ["context", "import", "-"], {"-": json.dumps([{}] * 600_000)}),
    "values": lambda: ("5,000,000", ["import", "~/a.json"], {"a.json": "[" + "[]," * 15_000_000}),
    "deep import": lambda: ("nested", ["context", "import", "~/a.json"], {"a.json": "[" * DEEP}),
    "long number": lambda: ("digits", ["context", "import", "~/a.json"], {"a.json": "1" * DEEP}),
    "zip": lambda: (
        "100 times",
        ["learn", "ingest", "~/a.zip"],
        {"a.zip": bomb(zipfile.ZIP_DEFLATED, limits.IMPORT_BYTES + 1)},
    ),
    "bzip2": lambda: (
        "compressed",
        ["learn", "ingest", "~/a.zip"],
        {"a.zip": bomb(zipfile.ZIP_BZIP2, 100)},
    ),
    "piped transcript": lambda: ("not a file", ["learn", "ingest", "~/a"], {"a": PIPE}),
    "piped backup": lambda: ("backup", ["backup", "restore", "~/a"], {"a": PIPE}),
    "endless backup": lambda: ("backup", ["backup", "restore", "/dev/zero"], {}),
    "config": lambda: ("1 MiB", ["config", "list"], {CONFIG: ENDLESS}),
    "piped config": lambda: ("pipe", ["config", "list"], {CONFIG: PIPE}),
    "deep config key": lambda: ("100 deep", ["config", "list"], {CONFIG: "a." * DEEP + "a = 1"}),
    "deep config": lambda: ("100 deep", ["config", "list"], {CONFIG: "a = " + "[" * DEEP}),
    "settings": lambda: ("10 MiB", ["agents", "connect", "claude-code"], {SETTINGS: ENDLESS}),
    "piped settings": lambda: ("pipe", ["agents", "connect", "claude-code"], {SETTINGS: PIPE}),
    "deep JSON": lambda: ("100 deep", ["agents", "connect", "claude-code"], {SETTINGS: "[" * DEEP}),
    "wide JSON": lambda: (
        "500,000",
        ["agents", "connect", "claude-code"],
        {SETTINGS: '{"a":[' + "0," * 5_000_000},
    ),
    "deep TOML": lambda: (
        "100 deep",
        ["agents", "connect", "codex"],
        {CODEX: f"a = {'[' * 200}{']' * 200}"},
    ),
    "wide TOML": lambda: ("500,000", ["agents", "connect", "codex"], {CODEX: "[[a]]\n" * 300_000}),
    "front matter": lambda: (
        "100,000",
        ["skill", "add", "~/s"],
        {"s/SKILL.md": skill(description=over(limits.FRONT_MATTER_CHARS))},
    ),
    "deep YAML": lambda: (
        "20 levels",
        ["skill", "add", "~/s"],
        {"s/SKILL.md": skill(description="[" * 500 + "]" * 500)},
    ),
    "description": lambda: (
        "1,024",
        ["skill", "add", "~/a"],
        {"a/SKILL.md": skill("a", over(1024))},
    ),
    "skill size": lambda: (
        "32 M",
        ["skill", "add", "~/a"],
        {"a/SKILL.md": skill(), "a/data": sparse(1 << 40)},
    ),
    "skill files": lambda: (
        "2,000",
        ["skill", "add", "~/a"],
        {"a/SKILL.md": skill(), **{f"a/{n}": "" for n in range(limits.SKILL_FILES)}},
    ),
    "skill depth": lambda: (
        "20",
        ["skill", "add", "~/a"],
        {"a/SKILL.md": skill(), "a/" * 30 + "x": ""},
    ),
}
HEAVY = {"lines", "values", "wide JSON", "zip", "skill files"}
# These are cut, read as plain text or passed over, and the command succeeds.
BORNE = {
    "query": lambda: (["recall", " ".join(map(str, range(500_000)))], {}),
    "marks": lambda: (["wiki", "new", "A", "--body", MARKS * 400_000], {}),
    "cells": lambda: (["wiki", "new", "A", "--body", WIDE_TABLE * 600 + "[[B]]"], {}),
    "deep Markdown": lambda: (["wiki", "new", "A", "--body", "> - " * DEEP + "[[B]]"], {}),
    "aliases": lambda: (["wiki", "import", "~/v"], {"v/a.md": f"---\n{LAUGHS}---\nText"}),
    "mistyped": lambda: (["wiki", "import", "~/v"], {"v/a.md": "---\na: !!bool b\n---\nText"}),
    "piped note": lambda: (["wiki", "import", "~/v"], {"v/a.md": "Text", "v/b.md": PIPE}),
    "piped instructions": lambda: (
        ["import", "."],
        {"shop/AGENTS.md": "- Use pnpm.\n@b.md", "shop/CLAUDE.md": PIPE, "shop/b.md": PIPE},
    ),
    "odd code": lambda: (
        ["project", "onboard"],
        {
            "shop/.aisquareignore": "*a" * 20 + "b\n",
            "shop/" + "a" * 200: "text",
            "shop/pyproject.toml": "a." * DEEP + "a = 1",
            "shop/package.json": "[" * DEEP,
            "shop/Makefile": PIPE,
            "shop/README.md": ENDLESS,
            "shop/a.py": "x = (\n" * 20_000,
        },
    ),
    "deep transcript": lambda: (
        ["learn", "ingest", "~/t.jsonl"],
        {
            "t.jsonl": lambda path: path.write_text(
                "".join(
                    json.dumps(row) + "\n" + '{"a":' * 5_000 + "\n"
                    for row in writing.claude_rows(str(path.parent), CODER, writing.STORY[:1])
                )
            )
        },
    ),
}
PAYLOADS = {
    "huge": lambda: ("user-prompt-submit", {"prompt": over(limits.INPUT_BYTES)}),
    "long": lambda: ("user-prompt-submit", {"prompt": "Always use `a` token=b. " * 1_000_000}),
    "marks": lambda: ("user-prompt-submit", {"prompt": MARKS * 1_000_000}),
    "closing words": lambda: ("stop", {"last_assistant_message": "a. " * 5_000_000}),
    "deep command": lambda: ("pre-tool-use", bash("$(" * 1_000_000)),
    "scripts": lambda: ("post-tool-use", bash("sh -c " * 1_000_000)),
    "commands": lambda: ("post-tool-use", bash("echo a > b; " * 1_000_000)),
}


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


@pytest.fixture
def world(store):
    world = InProcess(store)
    world.remember("The shop runs on port 8000.")
    return world


def attempt(world, words, files):
    for name, content in files.items():
        path = world.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is PIPE:
            os.mkfifo(path)
        elif content is ENDLESS:
            path.symlink_to("/dev/zero")
        elif name != "-":
            content(path) if callable(content) else path.write_text(content)
    with capped(SECONDS, MEGABYTES):
        return world.run("--json", *words, stdin=files.get("-", ""), code=None)


def stored(world):
    with closing(sqlite3.connect(world.database)) as store:
        return [
            store.execute(f"SELECT * FROM {t}").fetchall() for t in ("memory_entry", "bus_task")
        ]


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.slow] * (case in HEAVY)) for case in REFUSED]
)
def test_the_refusal_names_the_limit_and_nothing_changes(world, case):
    expected, words, files = REFUSED[case]()
    before = stored(world)
    done = attempt(world, words, files)
    assert done.returncode, done.stdout[:500]
    answer = json.loads(done.stdout)
    message = answer.get("message") or answer["problems"][0]
    assert expected in message
    assert len(message.replace(str(world.home), "")) < 600
    assert stored(world) == before
    for name, content in files.items():
        assert name == "-" or type(content) is not str or (world.home / name).read_text() == content


@pytest.mark.slow
@pytest.mark.parametrize("case", BORNE)
def test_what_cannot_be_refused_is_borne(world, case):
    done = attempt(world, *BORNE[case]())
    assert not done.returncode, done.stdout[:500]


@pytest.mark.slow
@pytest.mark.parametrize("case", PAYLOADS)
def test_a_hook_bears_any_size(world, case):
    world.run("rule", "add", "Never force a push", "--on-command", "git push * --force")
    world.start(CODER, "coder")
    hook, payload = PAYLOADS[case]()
    payload |= {"session_id": CODER, "cwd": str(world.repo)}
    done = attempt(world, ["hook", hook], {"-": json.dumps(payload)})
    assert done.returncode == 0
    assert len(done.stdout) < 10_000
    assert not faults.log_file().exists() or "32 MB" in faults.log_file().read_text()


def numeric_flags(parser):
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for below in action.choices.values():
                yield from numeric_flags(below)
        elif action.type not in (None, str, str.lower, Path) and not action.choices:
            yield f"{parser.prog} {action.dest}", action.type


def test_no_flag_takes_a_number_that_no_store_or_clock_can_hold():
    parsers = [dispatch.command(name).create_parser("aisquare", name) for name in catalog.NAMES]
    flags = dict(pair for parser in parsers for pair in numeric_flags(parser))
    assert len(flags) > 30
    taken = set()
    for name, convert in flags.items():
        for typed in ("9" * 20, "-" + "9" * 20, "9" * 5_000, "9" * 20 + "d", "inf", "nan", "1e99"):
            try:
                value = convert(typed)
            except (ValueError, ArgumentTypeError, AisquareError):
                continue
            if not isinstance(value, str | list):
                taken.add(name)
    # The service bounds a priority, for every surface, and a score is only compared.
    assert {name.split()[-1] for name in taken} <= {"priority", "min_score"}, taken
