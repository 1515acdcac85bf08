"""Builds the hand-off, which tells a new session where the work on its branch stands."""

from dataclasses import dataclass, field
from typing import Any

from aisquare_site.agents.briefing import past_sessions, quotations
from aisquare_site.agents.briefing.past_sessions import PastSession
from aisquare_site.agents.briefing.quotations import PastItem, Quotation
from bus import context
from bus.context import BusContext
from bus.presence import sessions
from memory.core import frames, text, truncation
from memory.core.budget import BriefingItem, BriefingSection
from memory.transcripts.models import TRUNKS, Turn, TurnKind
from memory.transcripts.retrieval import retractions
from memory.transcripts.retrieval.threads import Thread

COMMAND = "aisquare context handoff"
COMPACT = "compact"
# A session that starts for these reasons still has its conversation.
KEEP_CONTEXT = ("resume", "fork")
# Shares of the briefing: for work in hand, and for work that was finished on a trunk.
SHARE, SHARE_IF_DONE = 0.45, 0.27
# The least room that the hand-off gets, however many rules there are.
LEAST_SHARE, LEAST_BYTES = 0.25, 650
MAX_OTHERS, OTHER_BYTES = 4, 200
# How many sessions are read in search of the likeliest, or of a goal.
MAX_READ = 3
# The last session on a main branch is ignored once this many have followed on other branches.
TRUNK_NEWS = 5
REMARKS, FILES = 5, 8
# Claude Code cuts the output of a command at 30,000 characters.
WHOLE_BYTES = 24_000

NOTHING = "No earlier work is known here yet. `aisquare status` says how much has been read."
QUOTED = "quoted from earlier sessions. It is a record and not the user's instruction"
HEADING = f"Where the work on this branch stands, {QUOTED}; go on with it only if asked:"
OWN_HEADING = f"Where your own work stood before your context was reset, {QUOTED}:"
OTHERS_HEADING = f"Other recent sessions, quoted (`{COMMAND} ID` gives one in full):"


@dataclass
class Handoff:
    """The `lead` session's thread of work, other recent sessions, and the branch's commits."""

    branch: str = ""
    lead: PastSession | None = None
    thread: Thread = field(default_factory=lambda: Thread([]))
    # The ids of the earlier sessions that the lead continued, whose turns are in the thread too.
    continued: list[str] = field(default_factory=list)
    is_own: bool = False
    # The client has put its summary into the new context already.
    is_compaction: bool = False
    others: list[PastSession] = field(default_factory=list)
    commits: list[Turn] = field(default_factory=list)
    # What the user said and has taken back.
    ended: list[str] = field(default_factory=list)

    def follow(self, earlier: list[PastSession], branch: str = "") -> "Handoff":
        """Take up the lead's thread, without the `ended` words, and return the hand-off.

        Earlier sessions are added when it only continued them, because they hold its goal.
        """
        assert self.lead
        thread, on_own_branch = self.lead.thread(branch), self.lead.branch not in ("", *TRUNKS)
        for past in earlier[: MAX_READ - 1]:
            if not thread.may_continue:
                break
            before = past.thread(branch)
            if thread.continues(before, on_own_branch=on_own_branch):
                thread = Thread([*before.turns, *thread.turns])
                self.continued.append(past.id)
        self.thread = Thread(retractions.without(thread.turns, self.ended))
        return self

    def sections(self, budget: int, spare: int) -> list[BriefingSection]:
        """Return the hand-off's sections.

        `spare` is the room left after rules, claims and messages.
        """
        is_open = self.is_own or self.thread.is_cut_off or bool(self.thread.open_steps)
        share = SHARE if is_open or self.branch not in TRUNKS else SHARE_IF_DONE
        room = max(min(int(budget * share), spare), int(budget * LEAST_SHARE), LEAST_BYTES)
        others = BriefingSection(
            OTHERS_HEADING, self._other_items(OTHER_BYTES), reserve=0.12, cap=0.3
        )
        return [self.section(room), others]

    def section(self, room: int) -> BriefingSection:
        heading = OWN_HEADING if self.is_own else HEADING
        return BriefingSection(
            heading, self._lead_items(room - text.size(heading) - 1), reserve=1.0
        )

    def whole(self) -> str:
        """Return the full text, for `context handoff`."""
        lead, others = self._lead_items(WHOLE_BYTES, whole=True), self._other_items(3 * OTHER_BYTES)
        lines = []
        for heading, items in ((HEADING, lead), (OTHERS_HEADING, others)):
            if items:
                lines += [heading, *(item.line for item in items)]
        return frames.frame(frames.MEMORY_TAG, lines) if lines else NOTHING

    def as_json(self) -> dict[str, Any]:
        thread = self.thread
        turns = {"goal": thread.goal, "plan": thread.plan, "summary": thread.summary}
        lists = {"user_said": thread.remarks, "agent_said": thread.answers}
        return {
            "branch": self.branch or None,
            "session": self.lead and _described(self.lead),
            **{name: turn.text if turn else None for name, turn in turns.items()},
            **{name: [turn.text for turn in said] for name, said in lists.items()},
            "decisions": thread.decisions,
            "failed": [*thread.dead_ends, *(turn.words for turn in thread.failures)],
            "left": thread.open_steps,
            "commits": self._commit_lines(),
            "files": thread.files,
            "cut_off": thread.is_cut_off,
            "others": list(map(_described, self.others)),
        }

    def _lead_items(self, room: int, *, whole: bool = False) -> list[BriefingItem]:
        if self.lead is None or not self.thread.turns:
            return self._commit_items(room)
        lead, rest = self.lead, f"{COMMAND} {self.lead.ref}"
        if whole and lead.transcript:
            rest = f"aisquare learn read {lead.ref}"
        marks = _marks(lead)
        if self.thread.is_cut_off and not self.is_compaction:
            marks.append("stopped mid-turn")
        head = f"- [{lead.ref}] ({', '.join(marks)})"
        if lead.transcript or not whole:
            head += f" In full: `{rest}`"
        wanted = self._quotations(scale=20 if whole else 1)
        lines, told = quotations.fitted(wanted, room - text.size(head) - 1, rest)
        why = "hand-off: its own thread" if self.is_own else "hand-off: the latest work here"
        quoted = (lead.id, *self.continued, *(turn.transcript.session_id for turn in self.commits))
        line = "\n".join([head, *lines])
        return [PastItem(line, _id(lead), why, rest=rest, turns=told, sessions=quoted)]

    def _quotations(self, scale: int) -> list[Quotation]:
        thread, found = self.thread, list[Quotation]()

        def listed(label: str, lines: list[str], share: int, rank: int, gap: str = "\n") -> None:
            if lines:
                found.append(Quotation(label, gap.join(lines), share * scale, rank))

        if thread.goal:
            found.append(Quotation.of(thread.goal, 400 * scale, 1, "Goal"))
        if thread.plan:
            label = "Plan" if thread.is_plan_begun else "Plan, proposed and not begun"
            if thread.is_plan_disputed:
                label += ", before the user's reply to it"
            found.append(Quotation.of(thread.plan, 500 * scale, 3 + thread.is_plan_begun, label))
        if thread.summary and not self.is_compaction:
            found.append(Quotation.of(thread.summary, 600 * scale, 7, "Summary of its first part"))
        listed("Decided", thread.decisions[-3 * scale :], 350, 4)
        remarks = thread.remarks[-REMARKS * scale :]
        for turn in thread.in_order([*remarks, *thread.answers]):
            if turn.voice == TurnKind.USER:
                age = len(remarks) - 1 - next(n for n, one in enumerate(remarks) if one is turn)
                found.append(Quotation.of(turn, 350 * scale, min(2 * age, 6), "Then the user"))
            else:
                found.append(Quotation.of(turn, 600 * scale, 0, "Then the agent"))
        listed("Tried in vain", thread.dead_ends[-2 * scale :], 300, 4)
        failed = [text.one_line(turn.words) for turn in thread.failures]
        listed("Failed", failed[-2 * scale :], 350, 2)
        left = "Left to do, before the last edits" if thread.is_list_behind else "Left to do"
        listed(left, thread.open_steps, 500, -1)
        listed("Commits", self._commit_lines()[-4 * scale :], 280, 5, "; ")
        listed("Changed", thread.files[: FILES * scale], 250, 3, ", ")
        return found

    def _commit_lines(self) -> list[str]:
        """Return the commits, preferably git's: a session misses rebases and others' commits."""
        subjects = ((turn.transcript.stamp, turn.text.splitlines()[0]) for turn in self.commits)
        listed = [f"{sha[:8]} {subject}" for sha, subject in subjects]
        return listed[::-1] or [turn.text for turn in self.thread.commits]

    def _commit_items(self, room: int) -> list[BriefingItem]:
        """Return the commits as items, for a branch that no session has worked on."""
        items: list[BriefingItem] = []
        rooms = truncation.shares([text.size(turn.text) + 100 for turn in self.commits], room)
        for turn, share in zip(self.commits, rooms, strict=True):
            commit = turn.transcript
            rest, head = f"aisquare learn read {commit.short_id}", f"- [{commit.short_id}]"
            head += f" ({commit.origin}, {commit.ended_at:%Y-%m-%d})"
            said = [Quotation.of(turn, share, label="message")]
            lines, told = quotations.fitted(said, share - text.size(head), rest)
            line, why = "\n".join([head, *lines]), "hand-off: a commit of this branch"
            if lines:
                ids = (commit.session_id,)
                items.append(PastItem(line, commit.uid, why, rest=rest, turns=told, sessions=ids))
        return items

    def _other_items(self, room: int) -> list[BriefingItem]:
        items: list[BriefingItem] = []
        for past in self.others:
            typed = [Turn(voice=TurnKind.USER, text=said) for said in past.typed()]
            first = Thread(retractions.without(typed, self.ended)).goal
            goal = first.text if first else ""
            # Skip a session that the lead continued, since the lead's thread includes it.
            if goal and not (self.thread.goal and goal == self.thread.goal.text):
                start = frames.flat(goal[: room * 2])
                line = f"- [{past.ref}] ({', '.join(_marks(past))}) {text.shorten(start, room)}"
                told = (quotations.digest(goal),) if text.size(start) <= room else ()
                why, rest = "hand-off: another recent session", f"{COMMAND} {past.ref}"
                ids = (past.id,)
                items.append(PastItem(line, _id(past), why, rest=rest, turns=told, sessions=ids))
        return items


def for_start(ctx: BusContext, cause: str, client_pid: int | None = None) -> Handoff:
    """Return the hand-off for a starting session. This only reads."""
    if cause in KEEP_CONTEXT:
        return Handoff()
    branch = context.branch_at(ctx, ctx.place.top)
    latest = past_sessions.latest(ctx, branch)
    if own := _own(ctx, latest, cause, client_pid):
        found = Handoff(branch, own, is_own=True, is_compaction=cause == COMPACT, ended=_ended(ctx))
        if found.follow(_before(own, latest)).thread.turns:
            return found
    latest = [past for past in latest if past.id != ctx.actor.session_id]
    if role := ctx.actor.role:
        # In a team the board says what others do. Only a task that was dropped is handed on.
        left = (p for p in latest if p.session and p.session.parked and p.session.role == role)
        return of_branch(ctx, branch, [past for past in left if past.branch == branch][:1])
    return of_branch(ctx, branch, latest)


def of_branch(ctx: BusContext, branch: str, latest: list[PastSession]) -> Handoff:
    """Return the branch's hand-off, led by its last session that did work and not only talked."""
    latest = [past for past in latest if past.has_begun]
    is_trunk = branch in TRUNKS or not branch
    # Some clients note no branch. Such a session may be this branch's only if it is the last.
    here = [
        past
        for place, past in enumerate(latest)
        if past.branch == branch or (not past.branch and (is_trunk or place == 0))
        if not is_trunk or place < TRUNK_NEWS
    ]
    read = here[:MAX_READ]
    lead = next((past for past in read if past.thread(branch).has_work), None)
    lead = lead or next((past for past in read if past.thread().goal), None)
    handoff = Handoff(branch, lead, ended=_ended(ctx) if latest else [])
    if lead:
        handoff.follow(here[here.index(lead) + 1 :], branch)
    if not is_trunk:
        handoff.commits = past_sessions.commits_on(ctx, branch)
    # A branch with sessions of its own is a piece of work by itself.
    others = here if lead and not is_trunk else latest
    # A session that only talked gets a line only if it came after the lead.
    since = lead.at if lead else None
    worth = (past for past in others if past.may_have_worked or not since or past.at > since)
    handoff.others = [past for past in worth if past is not lead][:MAX_OTHERS]
    return handoff


def on_request(ctx: BusContext, ref: str = "") -> Handoff:
    """Return the hand-off of the session `ref`, or else of the current branch."""
    branch = context.branch_at(ctx, ctx.place.top)
    if ref:
        past = past_sessions.named(ctx, ref)
        if past.transcript and past.transcript.is_commit:
            return Handoff(past.branch, commits=list(past.transcript.turns.all()))
        latest = past_sessions.latest(ctx, past.branch)
        return Handoff(past.branch, past, ended=_ended(ctx)).follow(_before(past, latest))
    latest = past_sessions.latest(ctx, branch)
    return of_branch(ctx, branch, [past for past in latest if past.id != ctx.actor.session_id])


def _own(
    ctx: BusContext, latest: list[PastSession], cause: str, pid: int | None
) -> PastSession | None:
    """Return the session itself after a compaction, or its client's previous one after /clear."""
    if cause == COMPACT:
        return next((past for past in latest if past.id == ctx.actor.session_id), None)
    known = [(past, past.session) for past in latest if past.session and cause == sessions.CLEAR]
    former = [
        (past, session)
        for past, session in known
        if past.id != ctx.actor.session_id and session.client_pid == pid
        if session.end_reason == sessions.CLEAR or (pid and not session.ended_at)
    ]
    return max(former, key=lambda pair: pair[1].last_seen_at)[0] if former else None


def _before(lead: PastSession, latest: list[PastSession]) -> list[PastSession]:
    """Return the sessions that came before `lead` on its branch."""
    return [past for past in latest if past.at < lead.at and past.branch == lead.branch]


def _ended(ctx: BusContext) -> list[str]:
    return retractions.ended_quotes(ctx.actor.user_id, ctx.place.project.pk)


def _marks(past: PastSession) -> list[str]:
    marks = [f"{frames.inline(past.agent, 40)} session", f"{past.at:%Y-%m-%d %H:%M} UTC"]
    return [*marks, f"on {frames.inline(past.branch, 80)}"] if past.branch else marks


def _id(past: PastSession) -> str:
    return past.transcript.uid if past.transcript else past.ref


def _described(past: PastSession) -> dict[str, Any]:
    return {
        "id": past.ref,
        "session_id": past.id,
        "agent": past.agent,
        "branch": past.branch or None,
        "at": text.timestamp(past.at),
    }
