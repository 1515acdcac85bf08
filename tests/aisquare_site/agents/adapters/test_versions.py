"""`agents status` and `doctor` name a client that is too old for a feature."""

import json
import os

import pytest

from aisquare_site.agents.adapters import versions
from tests.aisquare_site.agents.adapters.inprocess import ask, run
from tests.outside import CHECKOUT


@pytest.fixture
def install(store, monkeypatch):
    """Puts a stand-in on PATH, which notes each time that it is started."""
    monkeypatch.setattr(versions, "ANSWER_S", 60)
    folder = store.home / "clients"
    folder.mkdir()
    store.env["PATH"] = f"{folder}{os.pathsep}{store.env['PATH']}"

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\necho {name} >> {folder}/started\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return install


def started(store):
    log = store.home / "clients/started"
    return log.read_text().split() if log.exists() else []


def test_an_old_client_is_named_until_it_is_updated_behind_its_shim(store, install):
    (store.home / "version").write_text("2.1.140 (Claude Code)")
    install("claude", f"cat {store.home}/version")
    run(store, "agents", "connect", "claude-code")
    for said in (run(store, "agents", "status"), run(store, "doctor", code=None)):
        said = " ".join(said.split())
        assert "Claude Code 2.1.140 is too old for: work at a stop (needs 2.1.163); waking" in said
        assert "claude update" in said and "session identity (" not in said
    (store.home / "version").write_text("2.1.1000 (Claude Code)")
    [report] = ask(store, "agents", "status", "claude-code")
    assert (report["version"], report["too_old_for"]) == ("2.1.1000", [])


def test_only_status_starts_a_client_and_only_once(store, install, monkeypatch):
    # Or the answer would lapse if the hour struck meanwhile.
    monkeypatch.setattr(versions, "KEPT_S", 10**12)
    install("claude", "echo 9.0.0")
    for words in ("agents connect claude-code", "agents list", "status", "hook session-start"):
        run(store, *words.split())
    assert started(store) == []
    for _ in range(2):
        assert "version: 9.0.0" in run(store, "agents", "status")
    assert started(store) == ["claude"]


@pytest.mark.parametrize(
    ("script", "version"),
    [
        ("echo codex-cli 0.150.0-alpha.8", "0.150.0"),
        ("echo codex-cli 0.0.0", None),
        ("printf '\\377 local'", None),
        ("echo needs Node 22.1.0; exit 1", None),
        ("sleep 600", None),
    ],
)
def test_what_a_client_says_of_itself(store, install, monkeypatch, script, version):
    if "sleep" in script:
        monkeypatch.setattr(versions, "ANSWER_S", 0.2)
    install("codex", script)
    (store.data / "client-versions.json").write_text('{"codex": [')
    assert ask(store, "agents", "status", "codex")[0]["version"] == version


def test_an_npm_package_is_read_and_not_started(store, install):
    package = store.home / "lib/node_modules/@google/gemini-cli"
    (package / "dist").mkdir(parents=True)
    (package / "package.json").write_text('{"version": "0.9.1"}')
    link = install("gemini", "")
    link.symlink_to(link.rename(package / "dist/index.js"))
    [report] = ask(store, "agents", "status", "gemini")
    assert report["too_old_for"] == [{"feature": "hooks", "needs": "0.26.0"}]
    assert started(store) == []


def test_each_minimum_is_in_the_manual_and_met_by_the_client_that_is_tested():
    pinned = json.loads((CHECKOUT / "tests/clients/package.json").read_text())["dependencies"]
    manual = (CHECKOUT / "docs/agents.md").read_text()
    for name, needs in versions.REQUIREMENTS.items():
        version = pinned.get(needs.package or f"@github/{name}", "")
        assert versions.shortfalls(name, version) == []
        assert [minimum for minimum in needs.features if minimum not in manual] == []
