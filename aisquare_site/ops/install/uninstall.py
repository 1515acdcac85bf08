"""Removes our hooks and processes and, on request, our data."""

import time
from contextlib import suppress

from django.db import connection as database

from aisquare_site.agents.adapters import connections
from aisquare_site.ops.install import completions, footprint, home_files, processes, teams
from aisquare_site.ops.install.steps import StepReport
from memory.access.actors import Actor
from memory.background import runfiles
from memory.core import paths, text
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.store import copies, location

# A process that is going may have started another just before.
ROUNDS = 3
# Longer than an idle worker lingers.
WORKER_WAIT_S = 12
NAMES_SHOWN = 8


def require_allowed(actor: Actor) -> None:
    actor.require_person("uninstall aisquare")


def uninstall(actor: Actor, report: StepReport, *, purge: bool) -> bool:
    """Remove everything, and return whether the data was deleted.

    Teams and hooks go first, since each would start our processes again.
    """
    require_allowed(actor)
    tops = footprint.checkouts()
    teams.remove(report)
    database.close()
    # Last in, first out, as two agents may share a folder that the first of them made.
    for connection in reversed(footprint.possible_connections(tops)):
        with report.attempt(connection.agent.name):
            _disconnect(connection, report)
    for _, _, path in completions.installed():
        with report.attempt("completion"):
            if not report.dry_run:
                path.unlink()
            report.did("completion", "remove", str(path))
    for guide in footprint.guides(tops):
        said = f"The guide in {guide.folder} stays, as a file of that repository."
        report.left("guide", said)
    _stop_everything(report)
    if purge and report.has_failed:
        report.left("data", "Nothing was deleted. Put the above right, and run this again.")
    elif purge:
        _purge(report)
    elif home_files.found():
        report.left("data", f"Your data stays in {paths.home()}; --purge deletes it.")
    return purge and not (report.dry_run or report.has_failed)


def _disconnect(connection: footprint.Connection, report: StepReport) -> None:
    agent, target, is_recorded = connection
    try:
        done = connections.disconnect(agent, target, dry_run=True)
    except AisquareError:
        if connection.is_teams or not (is_recorded or connection.mentions_us()):
            return
        raise
    if connection.is_teams:
        if done.changed:
            how = f"`aisquare agents disconnect {agent.name} --project` there removes it."
            report.left(agent.name, f"{connection} was not connected from here, and stays. {how}")
        return
    if not report.dry_run and (done.changed or is_recorded):
        done = connections.disconnect(agent, target)
    if done.changed:
        report.did(agent.name, "disconnect", str(connection))
    for warning in done.warnings:
        report.left(agent.name, warning)


def _stop_everything(report: StepReport) -> None:
    tried: list[processes.RunningProcess] = []
    for _ in range(ROUNDS):
        new = [process for process in processes.processes() if process not in tried]
        processes.stop(new, report)
        tried += new
    if report.dry_run:
        return
    # An earlier version's worker does not say who it is, but leaves when it has no work.
    deadline = time.monotonic() + WORKER_WAIT_S
    while locks.is_held(lock := runfiles.path(runfiles.WORKER)):
        if time.monotonic() > deadline:
            report.failed("process", f"A worker still holds {lock}. End it by hand.")
            break
        time.sleep(0.05)
    with suppress(OSError):
        processes.clear_leftovers()


def _purge(report: StepReport) -> None:
    home, ours = paths.home(), home_files.found()
    logins = list(home_files.matching("logins/*.json"))
    elsewhere = [file for file in copies.present() if not file.is_relative_to(home.resolve())]
    others = home_files.others(ours)
    for path in [] if report.dry_run else ours:
        with report.attempt("data"):
            home_files.delete(path)
    if not report.dry_run:
        home_files.remove_empty_folders()
    if ours and not report.has_failed:
        report.did("data", "delete", f"aisquare's data in {home}")
    if location.url():
        report.left("data", f"The database {location.name()} stays. Drop it with `dropdb`.")
    if logins:
        report.left(
            "data", "A team server keeps what you shared, and your key until it is revoked."
        )
    if others:
        names = [path.relative_to(home).as_posix() for path in others]
        more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
        listed = ", ".join(names[:NAMES_SHOWN]) + more
        report.left("data", f"These in {home} are not ours alone, and stay: {listed}.")
    if elsewhere:
        backups = text.count(len(elsewhere), "backup")
        report.left("data", f"Kept {backups} outside the home: {', '.join(map(str, elsewhere))}.")
