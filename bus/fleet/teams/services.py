"""Starts, resumes and stops a team, and removes the worktrees that it no longer needs."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from bus import backends, context
from bus.context import BusContext
from bus.fleet import guards, worktrees
from bus.fleet.merging import scratch, targets
from bus.fleet.models import Fleet, FleetAgent
from bus.fleet.models.teams import AgentState
from bus.fleet.teams import alerts, orphans, plans, prompts, tmux
from bus.fleet.teams.plans import TeamOptions, TeamPlan
from bus.models import Bus
from memory.core import caller, git, paths
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.projects import places
from memory.store.transactions import writing

SUPERVISOR, MERGE = "supervisor", "merge"
UNPREPARED = "Its worktree is not ready. If `aisquare team start` has ended, run it again."
LOCK_WAIT_S = 120
START_WAIT = timedelta(seconds=5)


@dataclass
class Cleanup:
    """The worktrees that were removed, and those that stay with the reason for each."""

    removed: list[str] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)


def running(bus: Bus) -> Fleet | None:
    return Fleet.objects.running().filter(bus_id=bus.pk).select_related("bus__project").first()


def stopped() -> list[Fleet]:
    """Return the teams of every bus on which none is running, oldest first."""
    busy = Fleet.objects.running().values("bus_id")
    return list(Fleet.objects.exclude(bus_id__in=busy).order_by("pk"))


def require_running(bus: Bus) -> Fleet:
    if (fleet := running(bus)) is None:
        message = 'No team is running here. Start one with `aisquare team start "REQUEST"`.'
        raise AisquareError("not_found", message)
    return fleet


def supervisor_lock(fleet: Fleet) -> Path:
    return tmux.stem(fleet.bus_id).with_suffix(".supervisor")


def is_supervised(fleet: Fleet) -> bool:
    """Return whether the supervisor runs, or has only just been started."""
    return locks.is_held(supervisor_lock(fleet)) or timezone.now() - fleet.started_at < START_WAIT


def plan(ctx: BusContext, options: TeamOptions) -> TeamPlan:
    """Return the team that `start` would run: the one that is running, or else a new one."""
    guards.require_own_user(ctx, "start a team")
    context.require_team()
    if (fleet := running(ctx.bus)) is None:
        ports = FleetAgent.objects.filter(fleet__stopped_at=None).values_list("port", flat=True)
        team = plans.make(options, set(filter(None, ports)))
        if places.locate(Path(team.fleet.root)).project.pk != ctx.place.project.pk:
            message = (
                f"Your commands go to the project {ctx.place.project.name}, but agents would join "
                "this folder's. Start it there, or undo `project switch` or AISQUARE_PROJECT."
            )
            raise AisquareError("invalid_state", message)
        return team
    tmux.require()
    agents = list(fleet.agents.all())
    _require_same(fleet, agents, options)
    fleet.max_tokens = options.max_tokens or fleet.max_tokens
    fleet.timeout = options.timeout or fleet.timeout
    fleet.setup_command = plans.command_of(options.setup, "setup command") or fleet.setup_command
    fleet.fallback = plans.fallback_of(options) or fleet.fallback
    return plans.checked(fleet, agents)


def _require_same(fleet: Fleet, agents: list[FleetAgent], options: TeamOptions) -> None:
    """Refuse options that the running team cannot take on."""
    coders = sum(agent.role == "coder" for agent in agents)
    wanted = plans.line_up(coders, options.agents) if options.agents else {}
    had = {agent.name: (agent.client, *agent.limited_until) for agent in agents}
    compared = {
        "request": (plans.request_of(options), fleet.request),
        "--coders": (options.coders, coders),
        "--agent": ([name for name in wanted if wanted[name] not in had[name]], []),
        "--check": (options.check.strip(), fleet.check_command),
        "--into": (options.into, fleet.into),
        "--review": (options.review, fleet.needs_approval),
    }
    for name, (given, kept) in compared.items():
        if given and given != kept:
            more = ', or give it more work with `aisquare note "…" --to planner`'
            fix = f"End it with `aisquare team stop`{more * (name == 'request')}."
            message = f"A team with another {name} was started here. {fix}"
            raise AisquareError("invalid_state", message, fleet.uid)


def start(
    ctx: BusContext, options: TeamOptions, program: Sequence[str], step: Callable[[int], None]
) -> TeamPlan:
    """Start a team, or whatever has died of the running one. `program` runs aisquare."""
    guards.require_own_user(ctx, "start a team")
    server = tmux.TmuxServer(ctx.bus.pk)
    with _alone(server):
        team = plan(ctx, options)
        fleet, is_new = team.fleet, team.fleet.pk is None
        fleet.bus = backends.current(ctx.bus).turn(ctx, on=True)
        _record(team)
        for agent in team.agents:
            if agent.state in (AgentState.FAILED, AgentState.EXITED):
                _prepare(agent, team)
            step(1)
        pane = server.panes().get(SUPERVISOR)
        if is_new or pane is None or pane.ending:
            env = environment() | {guards.JOB_VARIABLE: f"{fleet.uid}/{SUPERVISOR}"}
            server.run(SUPERVISOR, fleet.root, [*program, "team", "supervise"], env, respawns=True)
    return team


def environment() -> dict[str, str]:
    """Return the variables that lead a program in another folder to the caller's store."""
    who, env = caller.current(), {}
    for name in ("AISQUARE_HOME", "AISQUARE_TEAM_HUB"):
        if named := who.env.get(name, "").strip():
            env[name] = str(who.path(named))
    return env | ({"AISQUARE_PROFILE": who.profile} if who.profile else {})


def queue_arguments(fleet: Fleet) -> list[str]:
    """Return the arguments of the `team merge` that a team runs."""
    return [
        *("--watch", f"--into={fleet.into}", f"--check={fleet.check_command}"),
        *(f"--setup={fleet.setup_command}", f"--timeout={fleet.timeout}"),
        *(["--review"] if fleet.needs_approval else []),
    ]


def _record(team: TeamPlan) -> None:
    """Save the team before any worktree is made, so that a start that is killed leaves no stray."""
    if team.fleet.pk:
        was = Fleet.objects.get(pk=team.fleet.pk)
        team.fleet.save(update_fields=["max_tokens", "setup_command", "timeout", "fallback"])
        if queue_arguments(was) != queue_arguments(team.fleet):
            # The supervisor starts it again, with the new ones.
            orphans.end([f"{was.uid}/{MERGE}"])
        return
    earlier = FleetAgent.objects.filter(fleet__bus=team.fleet.bus).exclude(session=None)
    with writing():
        team.fleet.save()
        for agent in team.agents:
            agent.state, agent.trouble = AgentState.FAILED, UNPREPARED
            # In a worktree that was kept, it takes up the tasks that were left there.
            if agent.has_worktree and Path(agent.folder).exists():
                agent.session = (
                    last.session if (last := earlier.filter(folder=agent.folder).last()) else None
                )
            agent.save()


def _prepare(agent: FleetAgent, team: TeamPlan) -> None:
    """Give the agent its worktree, and make it due. If that fails, so does the agent."""
    agent.state, agent.trouble, agent.restarts = AgentState.STARTING, "", 0
    agent.due_at = timezone.now()
    root, folder, into = Path(team.fleet.root), Path(agent.folder), team.fleet.into
    try:
        if agent.has_worktree and not git.are_worktrees(root, folder):
            worktrees.add(root, folder, into, with_branch=agent.role == "coder")
            agent.is_set_up = False
        if agent.has_worktree:
            worktrees.copy_included(root, folder, team.included)
    except (AisquareError, OSError) as problem:
        agent.state, agent.trouble = AgentState.FAILED, f"Its worktree was not made: {problem}"
    if agent.session and agent.session.parked:
        agent.prompt = prompts.carry_on(agent)
    agent.save()


def stop(ctx: BusContext) -> tuple[Fleet | None, Cleanup]:
    """Stop the team, if one is running, and remove the worktrees that are clean and merged."""
    guards.require_own_user(ctx, "stop a team")
    with _alone(tmux.TmuxServer(ctx.bus.pk)):
        fleets = list(Fleet.objects.filter(bus_id=ctx.bus.pk).select_related("bus").order_by("pk"))
        stopped = running(ctx.bus)
        if fleets:
            # The last one again, in case its stop was cut short.
            shut_down(fleets[-1])
        return stopped, clean_up(fleets)


def shut_down(fleet: Fleet) -> None:
    """End all of a team's processes, and give its agents' tasks back."""
    with writing():
        Fleet.objects.running().filter(pk=fleet.pk).update(stopped_at=timezone.now())
    server = tmux.TmuxServer(fleet.bus_id)
    if server.stem.name in caller.current().env.get("TMUX", ""):
        # The caller's own window is about to close.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # First, so that it starts nothing more.
    orphans.end([f"{fleet.uid}/{SUPERVISOR}"])
    marks = [agent.uid for agent in fleet.agents.all()]
    marks += [*map(orphans.setup_mark, marks)]
    marks += [f"{fleet.uid}/{job}" for job in (SUPERVISOR, MERGE)]
    orphans.end(marks)
    server.kill()
    for agent in fleet.agents.exclude(state=AgentState.STOPPED).select_related("session"):
        if agent.session:
            alerts.end_session(agent.session, "other")
    fleet.agents.update(state=AgentState.STOPPED, trouble="")
    alerts.show(fleet, {})
    fleet.refresh_from_db()


def clean_up(fleets: Sequence[Fleet], *, dry_run: bool = False) -> Cleanup:
    """Remove the worktrees of these teams, oldest first, that are clean and merged."""
    done = Cleanup()
    last_users = {a.folder: a.fleet for one in fleets for a in one.agents.all() if a.has_worktree}
    bases = {name: _root_and_target(fleet, Path(name)) for name, fleet in last_users.items()}
    for name, (root, into) in bases.items():
        if not (folder := Path(name)).exists():
            continue
        if reason := worktrees.remove(root, folder, into, dry_run=dry_run):
            done.kept[name] = reason
        else:
            done.removed.append(name)
    if not dry_run:
        for root, into in set(bases.values()):
            _clear_traces(root, into)
    return done


def _root_and_target(fleet: Fleet, folder: Path) -> tuple[Path, str]:
    """Return the team's checkout and branch, or the main ones where those have gone since."""
    root, into = Path(fleet.root), fleet.into
    if not root.exists() and (own := git.find(folder)) and own.top == folder != own.principal:
        root = own.principal
    with suppress(AisquareError):
        if repository := git.find(root):
            into = targets.TargetBranch(repository, into).or_default().name or into
    return root, into


def _clear_traces(root: Path, into: str) -> None:
    """Remove our merged branches, a killed queue's worktrees, and folders that are now empty."""
    if (repository := git.find(root)) is None:
        return
    scratch.sweep(repository)
    with suppress(AisquareError):
        worktrees.delete_merged_branches(root, into)
    for folder in (worktrees.folder_for(repository), worktrees.home()):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def _alone(server: tmux.TmuxServer) -> Iterator[None]:
    """Keep any other start or stop of this team waiting."""
    paths.private_folder(server.stem.parent)
    with ExitStack() as held:
        try:
            held.enter_context(locks.file_lock(server.stem.with_suffix(".lock"), LOCK_WAIT_S))
        except TimeoutError:
            message = "Another command is still starting or stopping this team. Try again later."
            raise AisquareError("invalid_state", message) from None
        yield
