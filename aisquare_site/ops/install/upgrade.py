"""Brings the store, the connections and the processes up to the installed version."""

import time
from pathlib import Path

from aisquare_site.agents.adapters import connections
from aisquare_site.ops.install import completions, footprint, processes
from aisquare_site.ops.install.processes import RunningProcess
from aisquare_site.ops.install.steps import StepReport
from aisquare_site.server import control
from aisquare_site.transfer.backups import creation
from memory.core import paths, pidfiles, text, textfiles
from memory.core.errors import AisquareError
from memory.embeddings import notices
from memory.store import schema, unapplied

BACKUP_STEM = "before-upgrade"
# Stopping these loses nothing, and the next hook starts them again.
START_BY_THEMSELVES = (processes.RESIDENT, pidfiles.WORKER, pidfiles.SUPERVISOR)


def upgrade(report: StepReport) -> None:
    """Upgrade everything. Nothing changes if the store is too new or cannot be backed up."""
    # Look first, because a server exits as soon as it sees the migrated store.
    found = {process: _background_words(process) for process in processes.processes()}
    has_migrated = schema.is_made() and _store(report)
    tops = footprint.checkouts()
    for connection in footprint.possible_connections(tops):
        if not connection.is_teams and (connection.is_recorded or connection.mentions_us()):
            with report.attempt(connection.agent.name):
                _refresh(connection, report)
    _guides(tops, report)
    _completions(report)
    if notice := notices.on_hold():
        report.left("model", notice)
    _processes(found, time.time() if has_migrated else processes.code_changed_at(), report)


def _store(report: StepReport) -> bool:
    """Back up and migrate the store, and return whether any migration was due."""
    schema.is_current()
    due = unapplied.migrations()
    if report.dry_run:
        report.did("backup", "back up", f"the store into {paths.backups()}")
    else:
        made = creation.back_up(stem=BACKUP_STEM).path
        report.did("backup", "back up", f"the store to {made}")
        earlier = sorted(made.parent.glob(f"{BACKUP_STEM}-*.zip"), key=lambda f: f.stat().st_mtime)
        for old in earlier[: -schema.BACKUPS_KEPT]:
            old.unlink()
    if due:
        if not report.dry_run:
            schema.migrate()
        report.did("store", "migrate", f"the store ({text.count(len(due), 'migration')})")
    return bool(due)


def _refresh(connection: footprint.Connection, report: StepReport) -> None:
    """Rewrite our entries in a client's settings, unless the user has removed them by hand."""
    agent, target, _ = connection
    if not agent.status(target).connected:
        return
    done = connections.refresh(agent, target, dry_run=report.dry_run)
    if done.changed:
        report.did(agent.name, "refresh", str(connection))
        for obstacle in [] if report.dry_run else agent.status(target).obstacles:
            report.left(agent.name, obstacle)


def _guides(tops: list[Path], report: StepReport) -> None:
    for guide in footprint.guides(tops):
        with report.attempt("guide"):
            try:
                if guide.refresh(dry_run=report.dry_run):
                    report.did("guide", "refresh", f"the guide in {guide.folder}")
            except AisquareError as problem:
                if problem.code != "conflict":
                    raise
                again = f"`aisquare skill init {guide.name} --force` there replaces them."
                report.left("guide", f"{problem.message} {again}")


def _completions(report: StepReport) -> None:
    for shell, program, path in completions.installed():
        with report.attempt("completion"):
            if (script := completions.script(shell, program).encode()) != path.read_bytes():
                if not report.dry_run:
                    textfiles.write_atomic(path, script)
                report.did("completion", "refresh", str(path))


def _background_words(process: RunningProcess) -> list[str]:
    return control.background_words(process.server) if process.server else []


def _processes(
    found: dict[RunningProcess, list[str]], changed_at: float, report: StepReport
) -> None:
    """Stop, restart or name the processes that run older code.

    `found` has those that ran before the upgrade, with the command line of a background server.
    """
    running = processes.processes()
    stale = [process for process in running if process.is_stale(changed_at)]
    processes.stop([process for process in stale if process.kind in START_BY_THEMSELVES], report)
    for process, words in found.items():
        if process.server and words and (process in stale or process not in running):
            with report.attempt("process"):
                if not report.dry_run:
                    control.restart(process.server, words)
                report.did("process", "restart", f"the server at {process.server.url}")
    others = [p for p in processes.processes() if p in stale and p.kind not in START_BY_THEMSELVES]
    has_server = any(process.server for process in others)
    for process in others:
        is_a_servers = process.kind == pidfiles.ATTACHED_WORKER and has_server
        if not (is_a_servers or found.get(process)):
            what = "its agent's session" if process.kind in pidfiles.LEAVE_WHEN_ASKED else "it"
            report.left("process", f"The earlier code still runs in {process}. Restart {what}.")
    if not report.dry_run:
        processes.clear_leftovers()
