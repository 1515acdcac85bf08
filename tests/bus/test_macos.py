"""What macOS answers, imitated on Linux: no /proc, a sandbox's refusals, a changing host name."""

import errno
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from aisquare_site.agents.adapters import clientprocess
from bus import context
from bus.fleet.teams.tmux import TmuxServer
from bus.models import Bus
from bus.presence import liveness, sessions
from memory.access.actors import Actor
from memory.core import caller
from memory.core.errors import AisquareError
from memory.core.system import filesystems, locks, processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the disguise is made for Linux")


def forget():
    processes._host.cache_clear()
    processes._boot.cache_clear()


@pytest.fixture(params=["macOS", "Linux"])
def system(request, monkeypatch):
    if request.param == "macOS":
        monkeypatch.setattr(processes, "namespace", lambda: "-")
    forget()
    yield request.param
    forget()


@pytest.fixture
def client(tmp_path):
    program = tmp_path / "Library/Application Support/Codex/codex"
    words = [program, "-c", "echo; read line"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, executable="/bin/sh", **pipes) as child:
        child.stdout.readline()
        yield child


def refuse(monkeypatch, *, to_describe):
    """As Seatbelt does: any signal to a process outside gives EPERM, and a missing one ESRCH."""
    kill = os.kill

    def denied(pid, *_):
        kill(pid, 0)
        raise PermissionError(errno.EPERM, "Operation not permitted")

    def hidden(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(os, "kill", denied)
    if to_describe:
        monkeypatch.setattr(psutil.Process, "create_time", hidden)
        monkeypatch.setattr(processes, "_stat", denied)


def rename_host(monkeypatch):
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(nodename="anas-mbp.hotel.example"))
    forget()


@pytest.mark.parametrize(
    "change",
    [partial(refuse, to_describe=False), partial(refuse, to_describe=True), rename_host],
    ids=["signals refused", "everything refused", "another host name"],
)
def test_a_session_ends_when_its_client_is_gone_and_not_before(
    place, system, client, monkeypatch, change
):
    ctx = context.at(Actor("agent", "hook", "codex", "ana", "coder"), place)
    sessions.start(ctx, "startup", "", client.pid)
    context.set_mode(ctx.bus, Bus.Mode.ON)
    change(monkeypatch)
    liveness.sweep(ctx.bus)
    assert not context.known_session("ana").ended_at
    client.communicate(b"\n")
    liveness.sweep(ctx.bus)
    assert context.known_session("ana").ended_at


def test_an_id_that_another_process_has_taken_is_dead(system, client):
    assert processes.is_alive(client.pid, processes.stamp(client.pid))
    assert processes.is_alive(client.pid, processes.stamp(os.getpid())) is False


def test_a_client_that_nobody_has_waited_for_is_dead(system, client):
    stamp = processes.stamp(client.pid)
    client.stdin.close()
    os.waitid(os.P_PID, client.pid, os.WEXITED | os.WNOWAIT)
    assert processes.is_alive(client.pid, stamp) is False


def test_setting_the_clock_kills_nobody(system, client, monkeypatch):
    stamp, started = processes.stamp(client.pid), psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: started(process) + 3600)
    assert processes.is_alive(client.pid, stamp)


def test_stamps_of_earlier_releases_and_of_other_machines(system, client):
    now = processes.stamp(client.pid)
    world, _, started = now.partition("/")[2].rpartition(" ")
    assert processes.is_alive(client.pid, f"{world} {'unknown' if system == 'macOS' else started}")
    assert processes.is_alive(client.pid, f"0/bos-mac {processes.namespace()} {started}") is None
    assert len(now) - len(os.uname().nodename) + 64 <= 128


def test_a_client_under_application_support_is_found(system, client):
    with caller.serving(replace(caller.current(), parent_pid=client.pid)):
        found = clientprocess.client_process("codex")
    assert (found.pid, found.words[0]) == (client.pid, str(client.args[0]))


def test_a_lock_that_may_not_be_opened_is_not_abandoned(tmp_path, monkeypatch):
    def denied(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    with locks.held_file(tmp_path / "worker.pid", "1 -"), monkeypatch.context() as patch:
        patch.setattr(os, "open", denied)
        assert not locks.is_abandoned(tmp_path / "worker.pid")
        assert not locks.is_held(tmp_path / "missing.pid")


def test_a_tmux_that_may_not_be_asked_is_not_taken_for_dead(tmp_path, monkeypatch):
    refusal = "echo 'error connecting to /x (Operation not permitted)' >&2; exit 1"
    (tmp_path / "tmux").write_text(f"#!/bin/sh\n{refusal}\n")
    (tmp_path / "tmux").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(AisquareError, match="outside any sandbox"):
        TmuxServer("prj_1").kill()


@pytest.mark.parametrize(
    ("folder", "is_shared"),
    [
        *[(name, True) for name in ("/tmp", "/private/tmp", "/var/tmp", "/private/var/tmp")],
        ("/private/var/folders/zz/8xk2_n0000gn/T", True),
        ("/private/var/folders/zz/8xk2_n0000gn/T/shop", False),
        *[(name, False) for name in ("/private/tmp/shop", "/tmpl", "/var/www", "/Users/ana/tmp")],
    ],
)
def test_temporary_folders_are_no_projects(folder, is_shared):
    assert filesystems.holds_temporary_files(Path(folder)) == is_shared
