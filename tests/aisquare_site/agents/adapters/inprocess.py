"""Commands and hooks run in the test's own process, for the `store` fixture's many cases."""

import io
import json
from dataclasses import replace

from aisquare_site.cli import dispatch
from memory.core import caller


def run(world, *words, stdin=b"", env=None, code=0, **fields):
    """Its stdout, and then its stderr."""
    who = caller.Caller(world.env | (env or {}), world.repo, io.StringIO(), io.StringIO(), stdin)
    with caller.serving(replace(who, **fields)):
        got = dispatch.run(words[0], list(map(str, words[1:])))
    said = who.stdout.getvalue() + who.stderr.getvalue()
    assert code in (None, got), said
    return said


def ask(world, *words, **options):
    return json.JSONDecoder().raw_decode(run(world, *words, "--json", **options))[0]


def fire(world, agent, hook, payload, **options):
    stdin = json.dumps(payload).encode()
    said = run(world, "hook", hook, f"--agent={agent}", stdin=stdin, **options)
    assert not (world.data / "log/hooks.log").exists()
    return json.loads(said or "{}")
