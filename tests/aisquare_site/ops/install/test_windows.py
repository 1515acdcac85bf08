"""What differs on Windows, with its paths and its answers imitated."""

import ntpath
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import PureWindowsPath
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from aisquare_site.agents.adapters import clientprocess, denials
from aisquare_site.agents.adapters.config import githook
from aisquare_site.agents.adapters.editors.changes import FileChanges
from aisquare_site.agents.clientfiles import mentions
from aisquare_site.transfer.connectors.kinds import markdown
from bus.fleet.merging import targets
from bus.fleet.teams import tmux
from memory.core import caller, gitcommand, textfiles
from memory.core.errors import AisquareError
from memory.core.system import locks, processes
from memory.models.projects import storable
from memory.rules import enforcement
from snapshots import packfolder
from snapshots.staleness import files
from snapshots.staleness import mentions as code_mentions
from tests.bus.fleet.merging.shop import Shop
from tests.memory.entries.conftest import Shell

TOP = PureWindowsPath(r"C:\Users\Zoë B\shop")


@pytest.fixture
def disguise(monkeypatch):
    """Give one of our modules the `os` of Windows."""

    def apply(module, **more):
        changed = {"name": "nt", "sep": "\\"} | more
        monkeypatch.setattr(module, "os", SimpleNamespace(**vars(os) | changed))

    return apply


@pytest.fixture
def at_home(monkeypatch):
    monkeypatch.setattr(caller.Caller, "user_home", lambda who: TOP.parent)


def test_a_relative_path_is_stored_as_on_every_other_system():
    assert storable(PureWindowsPath(r"src\cart.py")) == "src/cart.py"
    assert storable(TOP) == r"C:\Users\Zoë B\shop"


def test_an_imported_file_is_inside_its_checkout_but_not_in_git(disguise):
    disguise(mentions)
    assert mentions.is_inside(str(TOP / "docs/flow.md"), str(TOP))
    assert not mentions.is_inside(str(TOP / ".git/config"), str(TOP))
    assert not mentions.is_inside(f"{TOP}2\\flow.md", str(TOP))


def test_an_entry_is_tied_to_no_file_outside_its_checkout(disguise):
    disguise(code_mentions, path=ntpath)
    inside = code_mentions.readings(str(TOP / "src/cart.py"), TOP, with_symbol=False)
    assert list(inside) == [("src/cart.py", "")]
    assert not list(code_mentions.readings(r"D:\keys\id", TOP, with_symbol=False))


@pytest.mark.parametrize("glob", ["~/.ssh/**", r"C:\Users\Zoë B\.ssh", "C:/Users/*/.ssh/*"])
def test_a_rule_on_an_absolute_path_applies(disguise, at_home, glob):
    disguise(enforcement, path=ntpath)
    assert enforcement._fits(glob, TOP.parent / ".ssh/config", None, ignore_case=False)
    assert not enforcement._fits(glob, TOP / ".ssh/config", TOP, ignore_case=False)


@pytest.mark.parametrize("start, line", [("/c", "/private"), ("C:", "/private"), ("/d", "")])
def test_a_clients_denial_holds_however_it_spells_the_drive(start, line):
    assert denials._from_top(f"{start}/Users/Zoë B/shop/private", TOP) == line


def test_a_file_is_replaced_once_its_reader_lets_go(disguise, tmp_path):
    refusals = [PermissionError()] * 2

    def replace(new, old):
        if refusals:
            raise refusals.pop()
        os.replace(new, old)

    disguise(textfiles, replace=replace)
    textfiles.write_atomic(tmp_path / "config.toml", b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]


def test_a_snapshot_is_replaced_without_links(disguise, tmp_path):
    disguise(packfolder)
    for content in ("first", "second"):
        with packfolder.replacing(tmp_path / "snapshot") as fresh:
            (fresh / "pack").write_text(content)
    [folder] = tmp_path.iterdir()
    assert not folder.is_symlink() and (folder / "pack").read_text() == "second"


def test_the_client_is_found_above_launchers_and_powershell(monkeypatch):
    given, shell = ["hook", "session-start"], os.getppid()
    chain = [
        (os.getpid(), ["C:/py/python.exe", "C:/venv/aisquare.exe", *given]),
        (90_001, ["C:/venv/python.exe", "C:/venv/aisquare.exe", *given]),
        (90_002, ["C:/venv/aisquare.exe", *given]),
        (shell, ["C:/Windows/PowerShell.EXE", "-Command", "aisquare hook session-start"]),
        (90_003, ["C:/node.exe", "C:/npm/gemini.js"]),
    ]
    parents = [pid for pid, _ in chain[1:]] + [0]
    table = {
        pid: processes.ProcessInfo(pid, parent, words)
        for (pid, words), parent in zip(chain, parents, strict=True)
    }
    monkeypatch.setattr(processes, "_look_at", table.get)
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32", argv=["a", *given]))
    monkeypatch.setattr(processes, "_past_launchers", processes._past_launchers.__wrapped__)
    assert processes.parent_pid() == shell
    assert clientprocess.client_pid("gemini") == 90_003
    monkeypatch.setattr("psutil.pid_exists", lambda pid: False)
    assert processes.parent_pid() == 0


@pytest.mark.parametrize("name, is_terminal", [("nt", False), ("posix", True)])
def test_nul_is_no_terminal(disguise, monkeypatch, name, is_terminal):
    disguise(caller, name=name, isatty=lambda descriptor: True)
    with open(os.devnull, encoding="utf-8") as null:
        monkeypatch.setattr(sys, "stdin", null)
        assert caller.Caller.of_this_process().stdin_is_terminal == is_terminal


@pytest.mark.parametrize("refusal", [PermissionError(13, "Windows"), OSError(0, "Wine")])
def test_a_lock_that_is_refused_is_held(monkeypatch, tmp_path, refusal):
    msvcrt = SimpleNamespace(LK_NBLCK=2, locking=Mock(side_effect=refusal))
    monkeypatch.setattr(locks, "_system_lock", lambda: partial(locks._lock_one_byte, msvcrt))
    (tmp_path / "lock").touch()
    assert locks.is_held(tmp_path / "lock")


def test_a_git_in_the_current_folder_is_never_run(disguise, monkeypatch, tmp_path):
    disguise(gitcommand)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "git.exe").touch()
    env = {"PATH": f".{os.pathsep}{os.environ['PATH']}"}
    assert gitcommand.executable(env) == shutil.which("git")
    with pytest.raises(FileNotFoundError):
        gitcommand.executable({"PATH": "."})


def test_a_merge_moves_the_branch_without_cmd(disguise, monkeypatch, store, sit):
    def start(words, **options):
        assert not options.get("shell") and os.path.isabs(words[0])
        return subprocess.Popen(words, **options)

    disguise(gitcommand)
    disguise(targets)
    monkeypatch.setattr(
        targets, "subprocess", SimpleNamespace(**vars(subprocess) | {"Popen": start})
    )
    shop = Shop(store, sit)
    task = shop.done({"a": ""})
    assert shop.states() == {task: "merged"}
    assert (shop.files(), shop.git("status", "--porcelain")) == ({"a"}, "")


def test_a_team_without_tmux_is_sent_to_wsl(disguise, monkeypatch):
    disguise(tmux)
    monkeypatch.setattr(tmux, "shutil", Mock(which=lambda name, path: None))
    with pytest.raises(AisquareError, match="use WSL"):
        tmux.require()


def made_long_ago(found):
    """Give a file's status as Windows does, whose `st_ctime` is when the file was made."""
    facts = {name: getattr(found, name) for name in dir(found) if name.startswith("st_")}
    return SimpleNamespace(**facts | {"st_ctime": 1.0, "st_ctime_ns": 10**9})


def test_an_old_file_that_was_edited_counts_as_changed(disguise, tmp_path):
    disguise(files, stat=lambda path: made_long_ago(os.stat(path)))
    (tmp_path / "cart.py").touch()
    os.utime(tmp_path / "cart.py", (1_000, 1_000))
    assert files.at(tmp_path, "cart.py").changed_at == 1_000


def test_a_connector_sees_an_edit_that_keeps_the_size(monkeypatch, store):
    cli, listed = Shell(store), markdown._Folder.files
    monkeypatch.setattr(
        markdown._Folder, "files", lambda one: {n: made_long_ago(s) for n, s in listed(one).items()}
    )
    (note := store.repo / "note.md").write_text("Deploy on Mondays.")
    os.utime(note, (1_000, 1_000))
    cli("connectors", "add", "markdown", ".")
    note.write_text("Deploy on Fridays.")
    assert cli("connectors", "sync")[0]["last_run"]["updated"] == 1


def test_a_shell_hook_keeps_its_name_though_it_has_no_execute_bit(disguise, tmp_path):
    disguise(githook)
    (hook := tmp_path / "post-commit").write_text("#!/bin/sh\ngit lfs post-commit\n")
    githook.install(changes := FileChanges(), hook, ["aisquare"], is_sourced=False)
    assert changes.changed() == [hook]


def test_git_finds_its_settings_on_a_home_drive(monkeypatch):
    drive = {"HOMEDRIVE": "H:", "HOMEPATH": "\\"}
    monkeypatch.setattr(gitcommand, "caller", Mock(current=lambda: Mock(env=drive)))
    assert drive.items() <= gitcommand.environment().items()
