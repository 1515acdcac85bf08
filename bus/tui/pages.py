"""Builds the detail page of a session, task, event or transcript. These run in worker threads."""

from collections.abc import Iterable, Iterator

from textual.content import Content

from bus import events
from bus.boards import board, labels
from bus.code import selectors as code
from bus.models import Bus, Event, Session, State, Task
from bus.models.sessions import short_session
from bus.tasks import approvals, selectors
from bus.traces import edits
from bus.tui import clock, reader, rows, transcript
from bus.tui.rows import MUTED, RowSubject
from bus.usage import tokens
from memory.access import actors
from memory.core import text
from memory.core.errors import AisquareError

HISTORY_SHOWN = 100
NOTE_BYTES = 8_000
LABEL_CELLS = 11
VOICES = {
    "user": ("\nuser    ", "bold $text-primary", "bold"),
    "agent": ("agent   ", "bold $text-success", ""),
    "hook": ("hook    ", "$text-accent", MUTED),
    "tool": ("tool    ", "$text-warning", ""),
    "result": ("result  ", MUTED, MUTED),
    "error": ("error   ", "$text-error", "$text-error"),
    "client": ("client  ", MUTED, MUTED),
}

# A label, and the text that hangs beside it.
Paragraph = tuple[Content, Content]
Page = list[Paragraph]


def plain(page: Page) -> str:
    return "\n".join(
        label.plain + said.plain.replace("\n", "\n" + " " * indent(label)) for label, said in page
    ).strip("\n")


def indent(label: Content) -> int:
    return len(label.plain.lstrip("\n"))


def remark(said: str) -> Paragraph:
    return Content(), Content.assemble((text.clean(said), MUTED))


def details(bus: Bus, subject: RowSubject) -> Page:
    if subject.kind == "session":
        return list(_session(bus, _find_session(subject.key)))
    if subject.kind == "task":
        return list(_task(selectors.get(bus, subject.key)))
    event = events.of(bus).filter(seq=int(subject.key)).first()
    if event is None:
        raise AisquareError("not_found", "This event is no longer in the store.")
    return list(_event(event))


def conversation(session_id: str) -> Page:
    path = _find_session(session_id).transcript_path
    if not path:
        raise AisquareError("not_found", "This session's client named no transcript.")
    turns, is_cut = transcript.read(path)
    if not turns:
        return [remark(f"{path} holds no conversation in Claude Code's format.")]
    page = [remark(f"Earlier turns are in {path}" if is_cut else path)]
    for turn in turns:
        label, label_style, style = VOICES[turn.voice]
        said = turn.said if turn.voice in transcript.CHARS_SHOWN else text.one_line(turn.said)
        page.append((Content.assemble((label, label_style)), Content.assemble((said, style))))
    return page


def facts(*pairs: tuple[str, object]) -> Iterator[Paragraph]:
    for name, value in pairs:
        if value:
            label = Content.assemble((f"{name:<{LABEL_CELLS}}", MUTED))
            yield label, value if isinstance(value, Content) else Content(text.clean(str(value)))


def _find_session(session_id: str) -> Session:
    if session := Session.objects.filter(pk=session_id).first():
        return session
    raise AisquareError("not_found", "No agent's session is behind this line.")


def _session(bus: Bus, session: Session) -> Iterator[Paragraph]:
    held = selectors.of(bus).filter(claimed_by=session.pk)[:HISTORY_SHOWN]
    is_calling = session.state == State.ATTENTION and not session.ended_at
    session_labels, used = labels.of_session(session), tokens.of_session(session)
    yield from facts(
        ("session", session.pk),
        ("role", session.role),
        ("state", "ended" if session.ended_at else rows.line(*rows.STATES[session.state])),
        ("asks", is_calling and labels.calls(bus, [session]).get(session.pk)),
        *(
            fact
            for question in session_labels.questions
            for fact in (("asks", question.note), ("answer", labels.answer_command(question)))
        ),
        ("focus", session.focus),
        *(("holds", f"{task} ({board.status_note(task)})") for task in held),
        ("files", rows.files(session_labels, "\n")),
        ("wake-ups", f"{session_labels.wakeups} of {session_labels.budget} in the last hour"),
        ("tokens", used and used.in_full),
        ("agent", session.agent),
        ("branch", session.branch),
        ("folder", session.folder),
        ("started", clock.full(session.started_at)),
        ("last seen", clock.full(session.last_seen_at)),
    )
    done = reader.events_by(bus, session.pk)[: HISTORY_SHOWN + 1]
    yield from _history(done, with_task=True)


def _task(task: Task) -> Iterator[Paragraph]:
    status = rows.line(task.status, rows.STATUS_STYLES.get(task.status, ""))
    note = task.blocked_reason or board.status_note(task)
    check = labels.of_checks([task]).get(task.pk)
    used = tokens.of_task(task)
    command = task.check_command if actors.from_environment().is_person else task.trusted_check
    yield from facts(
        ("task", rows.line(task.title, "bold")),
        ("status", status + Content(text.clean(note and f", {note}"))),
        ("role", task.role),
        ("priority", task.priority),
        ("check", command),
        (
            "",
            check and rows.line(f"{check.symbol} {check}", rows.CHECK_STYLES.get(check.state, "")),
        ),
        ("approve", approvals.awaited_source(task) and f"aisquare task approve {task.short_id}"),
        ("code", code.location(task)),
        ("diff", code.diff_command(task)),
        ("merge", labels.describe_merge(task)),
        ("tokens", used and used.in_full),
        ("files", "\n".join(edits.files_of(task))),
        *(("needs", f"{need} ({need.status})") for need in task.needs.all()),
        *(("needed by", f"{it} ({it.status})") for it in task.needed_by.all()[:HISTORY_SHOWN]),
        ("id", task.uid),
        ("detail", task.detail),
    )
    yield from _history(task.events.order_by("-seq")[: HISTORY_SHOWN + 1], with_task=False)


def _event(event: Event) -> Iterator[Paragraph]:
    yield from facts(
        (event.kind.removeprefix("task_"), rows.line(event.title, "bold")),
        ("says" if event.title else event.kind.removeprefix("task_"), event.note),
        ("from", f"{event.speaker}{' (forced)' if event.forced else ''}"),
        ("to", short_session(event.to_session) or event.to_role),
        ("when", clock.full(event.created_at)),
        ("event", f"{event.seq}, {event.uid}"),
    )
    if event.task:
        yield remark("")
        yield from _task(event.task)


def _history(newest_first: Iterable[Event], *, with_task: bool) -> Iterator[Paragraph]:
    happened = list(newest_first)
    if happened:
        cut = f", the last {HISTORY_SHOWN}" if len(happened) > HISTORY_SHOWN else ""
        yield Content(), Content.assemble((f"\nHistory{cut}", "bold"))
    for event in reversed(happened[:HISTORY_SHOWN]):
        what = event.headline if with_task else f"{event.speaker} {event.verb}"
        said = event.text if with_task else event.note + (" (forced)" if event.forced else "")
        yield (
            Content.assemble((f"{clock.brief(event.created_at):<{LABEL_CELLS}}", MUTED)),
            Content.assemble(
                rows.line(what, rows.EVENT_STYLES.get(event.kind, "$text-primary")),
                said and f": {text.shorten(text.clean(said), NOTE_BYTES)}",
            ),
        )
