"""Keeps a team's agents and its merge queue running. It calls no model, and types nothing.

What it knows is in the store and in tmux, so a new supervisor carries on where a killed one was.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

from django.db import close_old_connections
from django.utils import timezone

from bus import context
from bus.delivery import wakeups
from bus.fleet import guards
from bus.fleet.models import Fleet, FleetAgent
from bus.fleet.models.teams import ACTIVE, AgentState
from bus.fleet.teams import alerts, clients, orphans, plans, prompts, services, tmux
from bus.fleet.teams.tmux import TmuxPane
from bus.models import Bus, Session, State, Task
from bus.presence import sessions
from bus.tasks import selectors
from bus.usage import quotas, tokens
from memory.core import git, intake, pidfiles
from memory.core.errors import AisquareError
from memory.core.system import locks
from memory.store import failures
from memory.store.transactions import writing
from memory.transcripts.readers import gemini

TICK_S = 1
# Transcripts and screens are read on every so many ticks.
READ_EVERY = 3
MAX_RESTARTS = 5
FIRST_BACKOFF = timedelta(seconds=2)
# After running for this long, an agent's earlier crashes no longer count.
STEADY = timedelta(minutes=10)
JOIN_WAIT = timedelta(seconds=30)
# For a usage limit that does not say when it ends, or that outlasts what it said.
LIMIT_RETRY = timedelta(minutes=15)
AFTER_RESET = timedelta(seconds=5)
QUEUE_RETRY_S = 60
LAST_WORDS_CHARS = 250
AGAIN = "`aisquare team start` tries again."


class Supervisor:
    """Watches one team. `program` runs aisquare, and `log` shows a line in its window."""

    def __init__(self, fleet: Fleet, program: Sequence[str], log: Callable[[str], None]) -> None:
        self.fleet, self.program, self.log = fleet, program, log
        self.server = tmux.TmuxServer(fleet.bus_id)
        self.ticks = 0
        self._faults: dict[str, str] = {}
        self._queue_failures, self._queue_started = 0, 0.0
        self._target_trouble = ""

    def run(self) -> None:
        """Supervise until the team is stopped."""
        with ExitStack() as held:
            try:
                held.enter_context(locks.file_lock(services.supervisor_lock(self.fleet), 3))
            except TimeoutError:
                message = "This team has a supervisor already. See `aisquare team status`."
                raise AisquareError("invalid_state", message) from None
            # `upgrade` ends it through this, and tmux then starts it with the new code.
            held.enter_context(pidfiles.announced(pidfiles.SUPERVISOR))
            self.log(f"Supervising the team in {self.fleet.root}.")
            while True:
                with self._surviving("team"):
                    if not self.tick():
                        return
                time.sleep(TICK_S)

    def tick(self) -> bool:
        """Look at everything once. Return whether the team is still meant to run."""
        # The panes first: a queue that was ended for new options must not start with the old.
        panes, fleet = self.server.panes(), services.running(self.fleet.bus)
        if fleet is None or fleet.uid != self.fleet.uid:
            return False
        self.fleet, calls = fleet, {}
        agents = list(fleet.agents.select_related("session__bus", "session__project"))
        for agent in agents:
            with self._surviving(agent.name):
                self._tend(agent, panes.get(agent.name))
            if agent.is_stuck:
                calls[agent.name] = agent.trouble
        if self.ticks % READ_EVERY == 0:
            self._count_tokens(agents)
            with self._surviving("target"):
                self._target_trouble = plans.missing_target(fleet)
        if self._target_trouble:
            calls["target"] = self._target_trouble
        if fleet.held_because:
            more = "No new task starts. `aisquare team start --max-tokens N` allows more."
            calls["tokens"] = f"{fleet.held_because} {more}"
        if fleet.check_command and (trouble := self._tend_queue(panes.get(services.MERGE))):
            calls[services.MERGE] = trouble
        alerts.show(fleet, calls)
        self.ticks += 1
        return True

    @contextmanager
    def _surviving(self, name: str) -> Iterator[None]:
        """Show a failure once, and leave the step to be tried at the next tick."""
        try:
            yield
        except (AisquareError, OSError, *failures.STORE_ERRORS) as problem:
            close_old_connections()
            if self._faults.get(name) != (said := failures.explain(problem).message):
                self.log(f"{name}: {said}")
            self._faults[name] = said

    def _tend(self, agent: FleetAgent, pane: TmuxPane | None) -> None:
        if agent.state == AgentState.LIMITED and agent.client in agent.limited_until:
            # A person may have allowed another client since.
            unspent = (name for name in self.fleet.fallback if name not in agent.limited_until)
            if client := next(unspent, ""):
                _save(agent, client=client, due_at=timezone.now())
        if agent.state in (AgentState.STARTING, AgentState.LIMITED):
            if agent.due_at <= timezone.now():
                self._launch(agent)
        elif agent.state == AgentState.SETUP:
            self._tend_setup(agent, pane)
        elif agent.state == AgentState.RUNNING and (pane is None or pane.ending):
            self._ended(agent, pane)
        elif agent.state == AgentState.RUNNING and pane:
            self._tend_client(agent, pane)
        _keep_claims(agent)

    def _launch(self, agent: FleetAgent, *, resumes: bool = False) -> None:
        """Start the agent's setup command, or else its client, once nothing of the last is left."""
        fleet, client = self.fleet, clients.CLIENTS[agent.client]
        if agent.has_worktree and not git.are_worktrees(Path(fleet.root), Path(agent.folder)):
            self._retire(agent, AgentState.FAILED, f"Its worktree is gone. {AGAIN}")
            return
        self._end_client(agent)
        env = services.environment() | {guards.AGENT_VARIABLE: agent.uid}
        env |= {"PORT": str(agent.port)} if agent.port else {}
        if agent.has_worktree and fleet.setup_command and not agent.is_set_up:
            words = ["sh", "-c", 'exec sh -c "$1" </dev/null', "sh", fleet.setup_command]
            # It has a mark of its own, so that a service that it starts outlasts a restart.
            orphans.end([mark := orphans.setup_mark(agent.uid)])
            self.server.run(agent.name, agent.folder, words, env | {guards.AGENT_VARIABLE: mark})
            _save(agent, state=AgentState.SETUP, due_at=timezone.now())
            return
        words, prompt = list(client.words), agent.prompt
        if resumes and agent.session and _has_spoken(agent.session):
            words += [client.resume_flag, agent.session.pk]
        if client.resume_flag and not resumes:
            # In a folder that it does not trust yet, it would answer a prompt without our hooks.
            prompt = ""
        elif client.needs_prompt:
            prompt = prompt or prompts.greeting()
        env |= {"AISQUARE_ROLE": agent.role, "AISQUARE_NAME": agent.name}
        _save(agent, has_joined=False, state=AgentState.STARTING)
        if prompt:
            words.append(client.prompt_flag)
        self.server.run(agent.name, agent.folder, words, env, prompt)
        left = "" if prompt else agent.prompt
        _save(agent, state=AgentState.RUNNING, trouble="", prompt=left, due_at=timezone.now())
        self.log(f"{agent.name}: started {client.title}")

    def _tend_setup(self, agent: FleetAgent, pane: TmuxPane | None) -> None:
        if pane and pane.has_succeeded:
            _save(agent, is_set_up=True, state=AgentState.STARTING)
            self._launch(agent)
        elif pane is None:
            self._launch(agent)
        elif pane.ending or timezone.now() - agent.due_at > timedelta(seconds=self.fleet.timeout):
            ending = pane.ending or "ran out of time"
            trouble = f"Not started: its setup command {ending}. {AGAIN} {self._last_words(pane)}"
            self._retire(agent, AgentState.FAILED, trouble)

    def _tend_client(self, agent: FleetAgent, pane: TmuxPane) -> None:
        session = agent.session
        if not (agent.has_joined and session):
            look = f"`aisquare team attach {agent.name}`"
            trouble = ""
            if dialog := clients.dialog_on(self.server.screen(pane)):
                trouble = f"It waits for your answer ({dialog}). Give it in {look}."
            elif timezone.now() - agent.due_at > JOIN_WAIT:
                trouble = f"None of its hooks has run. See what it waits for with {look}."
            _save(agent, trouble=trouble)
            return
        _save(agent, trouble="")
        if self.ticks % READ_EVERY == 0 and self._pause_at_limit(agent, session, pane):
            return
        if session.is_idle and not session.ended_at and clients.CLIENTS[agent.client].resume_flag:
            self._wake(agent, session)

    def _wake(self, agent: FleetAgent, session: Session) -> None:
        """Start a client that no hook can wake again, with a prompt, if it has work."""
        ctx = context.of_session(session, "job")
        if session.state == State.WORKING:
            # No hook says that a session without a prompt is waiting.
            sessions.set_state(ctx, State.WAITING)
        if not agent.prompt and wakeups.find(ctx) and (reason := wakeups.offer(ctx)):
            _save(agent, prompt=prompts.wake(reason.task))
        if agent.prompt:
            self._launch(agent, resumes=True)

    def _ended(self, agent: FleetAgent, pane: TmuxPane | None) -> None:
        """Restart an agent whose client has gone, unless a person quit it or it keeps crashing."""
        session = agent.session if agent.has_joined else None
        if pane and session and self._pause_at_limit(agent, session, pane):
            return
        if pane and pane.has_succeeded:
            self._retire(agent, AgentState.EXITED, f"Its client was quit. {AGAIN}")
            return
        ending = pane.ending if pane else "lost its window"
        crashes = 1 + agent.restarts * (timezone.now() - agent.due_at < STEADY)
        if crashes > MAX_RESTARTS:
            trouble = f"Given up after {MAX_RESTARTS} restarts: its client {ending}. {AGAIN}"
            self._retire(agent, AgentState.FAILED, f"{trouble} {self._last_words(pane)}")
            return
        wait = FIRST_BACKOFF * 2 ** (crashes - 1)
        trouble = (
            f"Its client {ending}. Restart {crashes} of {MAX_RESTARTS} is in {wait.seconds} s."
        )
        due = {"due_at": timezone.now() + wait, "prompt": self._prompt_after_cut(agent)}
        _save(agent, state=AgentState.STARTING, restarts=crashes, trouble=trouble, **due)
        self._end_client(agent)
        self._tell(agent, trouble)

    def _prompt_after_cut(self, agent: FleetAgent) -> str:
        """Return the prompt for a successor. One with nothing to carry on gets none."""
        session, fleet = agent.session, self.fleet
        planned = fleet.bus.tasks.filter(created_at__gt=fleet.started_at)
        if agent.role == "planner" and fleet.request and not planned.exists():
            return prompts.request(fleet)
        is_busy = session and (not session.is_idle or selectors.held_by(session.pk))
        return prompts.carry_on(agent) if is_busy else agent.prompt

    def _pause_at_limit(self, agent: FleetAgent, session: Session, pane: TmuxPane) -> bool:
        """If the agent has met a usage limit, pass its work on or keep it until the reset."""
        if not (limit := quotas.reached(session, self.server.screen(pane))):
            return False
        now = timezone.now()
        is_ahead = limit.resets_at and limit.resets_at + AFTER_RESET > now
        resets_at = limit.resets_at + AFTER_RESET if limit.resets_at and is_ahead else None
        ends = agent.limited_until | {agent.client: (resets_at or now + LIMIT_RETRY).timestamp()}
        allowed = [*ends, *self.fleet.fallback]
        client = min(allowed, key=lambda name: max(ends.get(name, 0), now.timestamp()))
        wait = timedelta(seconds=max(ends.get(client, 0) - now.timestamp(), 0))
        title, heir = (clients.CLIENTS[name].title for name in (agent.client, client))
        day = f" on {now + wait:%Y-%m-%d}" if wait.days else ""
        when = f"resumes{day} at {now + wait:%H:%M} UTC" if wait else "takes over"
        trouble = f"{title} is at its usage limit. Its work is kept, and {heir} {when}."
        _save(
            agent,
            state=AgentState.LIMITED,
            client=client,
            limited_until=ends,
            due_at=now + wait,
            trouble=trouble,
            prompt=prompts.carry_on(agent),
        )
        self._end_client(agent)
        self._tell(agent, trouble)
        return True

    def _retire(self, agent: FleetAgent, state: str, trouble: str) -> None:
        """Leave the agent stopped until a person acts, and give its tasks back."""
        prompt = self._prompt_after_cut(agent) if agent.role == "planner" else ""
        orphans.end([agent.uid] if agent.is_set_up else [agent.uid, orphans.setup_mark(agent.uid)])
        with writing():
            _save(agent, state=state, trouble=trouble.strip(), prompt=prompt)
            if session := FleetAgent.objects.get(pk=agent.pk).session:
                alerts.end_session(
                    session, sessions.DIED if state == AgentState.FAILED else "other"
                )
        self.log(f"{agent.name}: {trouble}")

    def _end_client(self, agent: FleetAgent) -> None:
        orphans.end([agent.uid])
        agent.session = FleetAgent.objects.get(pk=agent.pk).session
        if agent.session and not agent.session.ended_at:
            alerts.end_session(agent.session, sessions.DIED)

    def _count_tokens(self, agents: list[FleetAgent]) -> None:
        ids = [session_id for agent in agents for session_id in agent.session_ids]
        tokens.update(Session.objects.filter(pk__in=ids))
        if (used := tokens.of_sessions(ids).total) != self.fleet.tokens:
            self.fleet.tokens = used
            self.fleet.save(update_fields=["tokens"])

    def _tend_queue(self, pane: TmuxPane | None) -> str:
        """Keep the merge queue running. Return its trouble, if it keeps ending."""
        fleet, age = self.fleet, time.monotonic() - self._queue_started
        if pane and not pane.ending:
            self._queue_failures *= age < QUEUE_RETRY_S
            return ""
        if age < min(2**self._queue_failures, QUEUE_RETRY_S):
            ending = f"The merge queue {pane.ending}. {self._last_words(pane)}" if pane else ""
            return ending if self._queue_failures > 2 else ""
        self._queue_failures, self._queue_started = self._queue_failures + 1, time.monotonic()
        mark = f"{fleet.uid}/{services.MERGE}"
        orphans.end([mark])
        words = [*self.program, "team", "merge", *services.queue_arguments(fleet)]
        self.server.run(services.MERGE, fleet.root, words, {guards.JOB_VARIABLE: mark})
        return ""

    def _last_words(self, pane: TmuxPane | None) -> str:
        # Redacted whole, so that the cut cannot split a secret.
        shown = " ".join(intake.prose(self.server.screen(pane), "output").split()) if pane else ""
        return shown and f"It said: {shown[-LAST_WORDS_CHARS:]}"

    def _tell(self, agent: FleetAgent, said: str) -> None:
        self.log(f"{agent.name}: {said}")
        alerts.tell(self.fleet, f"{agent.name}: {said}")


def _save(agent: FleetAgent, **changes: object) -> None:
    """Save only what changes, since the agent's hooks write to the same row."""
    if changes := {name: new for name, new in changes.items() if getattr(agent, name) != new}:
        FleetAgent.objects.filter(pk=agent.pk).update(**changes)
        vars(agent).update(changes)


def _has_spoken(session: Session) -> bool:
    """Return whether the session has had a turn. A client cannot resume an empty one."""
    return bool(gemini.last_message(session.transcript_path))


def _keep_claims(agent: FleetAgent) -> None:
    """Renew the claims that wait for the agent's next session."""
    if agent.state in ACTIVE and agent.session and agent.session.ended_at:
        now = timezone.now()
        lapsing = Task.objects.filter(bus__in=Bus.objects.local()).filter(
            claimed_by=agent.session.pk, claim_expires_at__lt=now + sessions.HANDOVER / 2
        )
        if lapsing.exists():
            with writing():
                lapsing.update(claim_expires_at=now + sessions.HANDOVER)
