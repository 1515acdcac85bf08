import os
import subprocess

import pytest

from memory.core import gitcommand


def test_a_repositorys_config_starts_no_program(store):
    ran, program = store.repo / "ran", store.repo / ".git/hooks/reference-transaction"
    store.git("commit", "-q", "--allow-empty", "-m", "Start")
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    store.git("config", "core.fsmonitor", str(program))
    commands = [("status",), ("update-ref", "refs/aisquare/one", "HEAD")]
    for words in commands:
        gitcommand.output(store.repo, *words, timeout=30)
    assert not ran.exists()
    for words in commands:
        subprocess.run(["git", *words], cwd=store.repo, capture_output=True)
        assert ran.exists()
        ran.unlink()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "Check that git is on PATH"),
        ("echo 'fatal: no' >&2; exit 1", "fatal: no"),
        ("exec /bin/sleep 60", "It took over 0.1 seconds"),
    ],
)
def test_a_failure_names_its_cause(tmp_path, script, cause):
    if script:
        (tmp_path / "git").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "git").chmod(0o755)
    timeout = 0.1 if "sleep" in (script or "") else 30
    with pytest.raises(gitcommand.GitFailed, match=cause):
        gitcommand.output(tmp_path, "status", env={"PATH": os.fspath(tmp_path)}, timeout=timeout)
