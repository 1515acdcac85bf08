"""Adds the verbs that run a team to the `team` command. They need to know of the clients' hooks."""

import argparse
import os
import re
import shlex
import signal
import time
from argparse import Namespace
from pathlib import Path

from aisquare_site.agents.adapters import inspection, registry
from aisquare_site.agents.adapters.config import commandlines
from bus.boards import board
from bus.cli import display, lines
from bus.fleet import guards, worktrees
from bus.fleet.management.commands import team
from bus.fleet.models.teams import AgentState
from bus.fleet.teams import clients, plans, serializers, services, supervisor, tmux
from memory.access import actors
from memory.cli.arguments import Arg, action, flag, positive, repeated
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.store import location, schema

UNSUPERVISED = "Its supervisor is not running. `aisquare team start` resumes it."
CODEX_COMMITS = (
    "Codex's sandbox cannot commit in a worktree, so it asks first, and shows as NEEDS YOU. "
    "Its dialog lets you allow `git commit` for good."
)


def token_count(typed: str) -> int:
    """Parse a number such as 500000, 500,000, 500k or 2.5m."""
    plain = re.sub(r"[,_](?=[0-9]{3}(?![0-9]))", "", typed.lower())
    found = re.fullmatch(r"([0-9]{1,12}|[0-9]{1,6}\.[0-9]{1,3}(?=[km]))([km]?)", plain)
    if not found or (count := int(float(found[1]) * {"k": 1e3, "m": 1e6}.get(found[2], 1))) < 1:
        raise argparse.ArgumentTypeError("use a number of tokens, such as 500000, 500k or 2m")
    return count


class Command(team.Command):
    help = "Start a team of agents, merge its work, set a role, read the bus's log."

    @action(
        "Start a planner, coders and a runner in tmux, and merge what they finish.\n\n"
        "If the team was started before, this starts whatever of it has stopped.",
        'team start "Add refunds" --coders 3 --check "make test"',
        Arg("request", nargs="?", default="", metavar="REQUEST", help="What to plan and build."),
        Arg(
            "--coders",
            type=positive,
            metavar="N",
            help=f"How many (default {plans.DEFAULT_CODERS}).",
        ),
        repeated(
            "--agent",
            "ROLE=NAME",
            f"The client of a role, or of one agent such as coder-2: {', '.join(clients.CLIENTS)}.",
        ),
        Arg("--check", default="", metavar="COMMAND", help="Merge each done task if this passes."),
        Arg("--into", default="", metavar="BRANCH", help="The branch that gets the work."),
        flag("--review", help="Merge only what you have approved."),
        Arg("--setup", default="", metavar="COMMAND", help="Run this first in each new worktree."),
        Arg(
            "--timeout",
            type=positive,
            metavar="SECONDS",
            help=f"The time limit of the check, and of the setup (default {limits.CHECK_SECONDS}).",
        ),
        Arg("--max-tokens", type=token_count, metavar="N", help="Start no task after so many."),
        repeated("--fallback", "NAME", "A client that may take over at another's usage limit."),
        flag("--dry-run", help="Show the plan, and change nothing."),
        needs_store=False,
    )
    def start(self, args: Namespace) -> int:
        self.out.caller.require_own_process()
        actors.from_environment().require_person("start a team")
        options = plans.TeamOptions(
            *(args.request, args.coders, args.agent or (), args.check, args.setup, args.into),
            *(args.review, args.max_tokens, args.fallback or (), args.timeout),
        )
        # Without a store no team is running, and none is made only to say what is missing.
        if has_store := location.exists():
            schema.ensure()
        plan = services.plan(lines.context_for(), options) if has_store else plans.make(options)
        self._check_clients(plan, may_fail=not args.dry_run)
        is_new = plan.fleet.pk is None
        if is_new:
            self._warn_of_leftovers(plan)
        closing = "Nothing was changed."
        if not args.dry_run:
            schema.ensure()
            with self.out.progress("Making worktrees", len(plan.agents), shown_from=1) as step:
                plan = services.start(lines.context_for(), options, commandlines.installed(), step)
            closing = (
                "The team is starting." if is_new else "The team that was started here goes on."
            )
            closing += " See it with `aisquare team status` or `aisquare team attach`."
        data = serializers.fleet(plan.fleet, plan.agents)
        (self.out.show if args.dry_run else self.out.confirm)(
            {**data, "included": plan.included, "dry_run": args.dry_run},
            [*serializers.lines(data, plan.included), closing],
        )
        return int(not args.dry_run and any(one.state == AgentState.FAILED for one in plan.agents))

    def _check_clients(self, plan: plans.TeamPlan, *, may_fail: bool) -> None:
        """Refuse a client without our hooks, and say what each will ask of the person."""
        warnings = []
        for name in plan.clients:
            agent = registry.get(name)
            report = inspection.report_on(agent)
            if not report.connected or report.problems:
                cause = (
                    f"has a problem: {report.problems[0]}"
                    if report.problems
                    else "is not connected"
                )
                fix = f"Run `aisquare agents connect {name} --allow`."
                message = f"A team talks through hooks, and {agent.title} {cause}. {fix}"
                if may_fail:
                    raise AisquareError("invalid_state", message, name)
                warnings.append(message)
            warnings += report.obstacles
            is_sandboxed = name == "codex" and any("sandbox" in one for one in report.obstacles)
            if is_sandboxed:
                warnings.append(CODEX_COMMITS)
        for warning in warnings:
            self.out.warn(warning)

    def _warn_of_leftovers(self, plan: plans.TeamPlan) -> None:
        root, into = Path(plan.fleet.root), plan.fleet.into
        if worktrees.uncommitted(root):
            self.out.warn(f"Agents start from {into}, without this checkout's uncommitted changes.")
        for agent in plan.agents:
            is_left = agent.has_worktree and os.path.exists(agent.folder)
            if is_left and (reason := worktrees.reason_to_keep(root, Path(agent.folder), into)):
                self.out.warn(f"{agent.name} gets its earlier worktree, though {reason}.")

    @action(
        "Watch the team's terminals, and answer their dialogs. Ctrl-b d leaves them running.",
        "team attach coder-1",
        Arg("name", nargs="?", metavar="NAME", help="An agent, merge or supervisor."),
    )
    def attach(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        ctx = lines.context_for()
        guards.require_own_user(ctx, "attach to a team")
        fleet = services.require_running(ctx.bus)
        server = tmux.TmuxServer(fleet.bus_id)
        if not (panes := server.panes()):
            raise AisquareError("invalid_state", f"The team has no windows. {UNSUPERVISED}")
        agents = serializers.fleet(fleet, list(fleet.agents.all()))["agents"]
        wanted = [*(one["name"] for one in agents if one["needs_you"]), "planner", *panes]
        name = intake.choice(args.name or next(filter(panes.get, wanted)), "window", panes)
        if not self.out.can_ask:
            command = server.attach_command(panes[name])
            self.out.show({"window": name, "command": command}, shlex.join(command))
            return
        env = {name: value for name, value in self.out.caller.env.items() if name != "TMUX"}
        os.execvpe("tmux", server.attach_command(panes[name]), env)

    @action("Show the board, and the agents that `team start` runs.", "team status")
    def status(self, args: Namespace) -> None:
        ctx = lines.context_to_read(self.out)
        if (fleet := services.running(ctx.bus)) is None:
            display.once(self.out, ctx)
            return
        data = serializers.fleet(fleet, list(fleet.agents.select_related("session")))
        is_supervised = services.is_supervised(fleet)
        if self.out.json:
            self.out.dump({**board.whole(ctx.bus), "team": {**data, "supervised": is_supervised}})
            return
        display.once(self.out, ctx)
        warnings = [] if is_supervised else [UNSUPERVISED]
        self.out.show(None, ["", *serializers.lines(data, []), *warnings])

    @action("Stop the team, and remove its worktrees that are clean and merged.", "team stop")
    def stop(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        fleet, cleanup = services.stop(lines.context_for())
        said = ["Stopped the team." if fleet else "No team is running here."]
        said += [f"Removed {folder}." for folder in cleanup.removed]
        kept = [f"Kept {folder}: {reason}." for folder, reason in cleanup.kept.items()]
        if kept:
            said += [*kept, f"The next team carries on there. {worktrees.DISCARD}"]
        left = [{"folder": name, "reason": why} for name, why in cleanup.kept.items()]
        data = {"stopped": fleet and fleet.uid, "removed": cleanup.removed, "kept": left}
        self.out.show(data, kept if self.out.quiet else said)

    @action(
        "Keep the team's agents running. `team start` runs this in tmux.",
        "team supervise",
    )
    def supervise(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        ctx = self.job_context()
        guards.require_own_user(ctx, "supervise a team")
        if not services.running(ctx.bus) and guards.JOB_VARIABLE in self.out.caller.env:
            # The store has lost the team, and tmux would start us again for ever.
            tmux.TmuxServer(ctx.bus.pk).kill()
        fleet = services.require_running(ctx.bus)
        # So that it removes its pid file when it is stopped.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        supervisor.Supervisor(fleet, commandlines.installed(), self._log).run()

    def _log(self, line: str) -> None:
        self.out.show({"log": line}, f"{time.strftime('%H:%M:%S')} {line}")
        self.out.caller.stdout.flush()
