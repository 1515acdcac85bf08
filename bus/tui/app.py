"""The Textual app of the live board: sessions, tasks and the feed."""

import asyncio
import signal
import sys
from functools import partial

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import Footer, OptionList, Static

from bus.boards import board
from bus.models import CLOSED, HUMAN, Bus, Event, EventKind
from bus.models.sessions import short_session
from bus.tui import homefiles, pages, rows, screens, style
from bus.tui.panes import FeedPane, Pane
from bus.tui.reader import BoardData, BoardReader
from memory.core import text
from memory.core.errors import AisquareError
from memory.projects.places import Place
from memory.store import failures

NO_OPEN_TASKS = 'None open. Add one: aisquare task add "…"'
# The key, its action, its word in the footer, and its line under `?`.
KEYS = (
    ("q", "quit", "quit", "Quit; or close what is open"),
    ("?", "keys", "keys", "This list"),
    ("d", "finished", "done", "Finished tasks, or the open ones again"),
    ("o", "transcript", "transcript", "The transcript of the selected line's session"),
    ("b", "board", "board", "Hide or show the sessions and tasks"),
    ("a", "autoscroll", "scroll", "Hold the feed still, or follow it"),
    ("v", "select_text", "select", "Select text from a frozen copy of the pane"),
    ("c", "copy", "copy", "Copy the selected text, or else the line or page"),
    ("t", "themes", "theme", "Choose a theme, which is remembered"),
    ("s", "save_screenshot", "svg", "Save an SVG screenshot in aisquare's home"),
    ("r", "poll", "refresh", "Refresh now"),
)
MOVES = (
    ("Tab", "The next pane"),
    ("↑ ↓ j k", "The next line; also PgUp, PgDn, Home and End"),
    ("Enter", "Details and history; also a click"),
)


class BoardApp(App[None]):
    TITLE = "aisquare board"
    CSS = style.CSS
    AUTO_FOCUS = "#sessions, .frame"
    # Its screenshot command writes outside our home.
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (140, "wide")]
    BINDINGS = [
        *(Binding(key, action, word) for key, action, word, _ in KEYS),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, place: Place, interval: float) -> None:
        super().__init__()
        self.source, self.interval = BoardReader(place), interval
        self.summary = Static(id="summary", markup=False)
        self.fault = Static(id="fault", markup=False)
        self.questions = Static(id="questions", markup=False)
        self.sessions = Pane("sessions", "None. Start one: AISQUARE_ROLE=coder claude")
        self.tasks = Pane("tasks", NO_OPEN_TASKS)
        self.feed = FeedPane("feed", "Nothing has happened yet.")
        self.board = Vertical(self.sessions, self.tasks, id="board")
        self.shows_finished = False
        self._cursor: int | None = None
        self._calling: set[str] = set()
        self._is_reading = self._read_again = False

    def compose(self) -> ComposeResult:
        yield self.summary
        yield self.fault
        yield self.questions
        yield Container(self.board, self.feed, id="panes")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        if (theme := homefiles.theme()) in self.available_themes:
            self.theme = theme
        self.sessions.border_title, self.tasks.border_title = "Sessions", "Tasks"
        self.action_poll()
        self.set_interval(self.interval, self._tick)
        self.leave_on_signals()

    def leave_on_signals(self) -> None:
        """Exit cleanly on a signal.

        Being killed would leave the terminal in raw mode, reporting the mouse.
        """
        if sys.platform != "win32" and not self.is_headless:
            for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                leave = partial(self.exit, return_code=128 + signum)
                asyncio.get_running_loop().add_signal_handler(signum, leave)

    def _tick(self) -> None:
        if not self._is_reading:
            self.action_poll()

    def action_poll(self) -> None:
        """Read the board again.

        Reads run one at a time, each after the last, so no event comes twice.
        """
        self._read_again = True
        if not self._is_reading:
            self._is_reading = True
            self.run_worker(self._poll())

    async def _poll(self) -> None:
        while self._read_again:
            self._read_again, finished = False, self.shows_finished
            read = await asyncio.to_thread(self._read, finished)
            if not (self.is_running and self.screen_stack):
                return
            problem = read if isinstance(read, AisquareError) else read.trouble
            self.fault.display = problem is not None
            if problem:
                self.fault.update(rows.line(_stale(problem)))
            if isinstance(read, BoardData):
                self._show(read, finished)
        self._is_reading = False

    def _read(self, with_finished: bool) -> BoardData | AisquareError:
        try:
            return self.source.read(self._cursor, with_finished=with_finished)
        except failures.STORE_ERRORS as problem:
            return failures.explain(problem)

    def _show(self, read: BoardData, finished: bool) -> None:
        if (summary := _summary(read)) != self.summary.content:
            self.summary.update(summary, layout=False)
        self.summary.set_class(bool(read.calls), "calling")
        if (questions := rows.of_questions(read.board)) != self.questions.content:
            self.questions.update(questions)
        self.questions.display = bool(questions)
        self.sessions.update(rows.of_sessions(read.board, read.calls))
        self._show_tasks(read, finished)
        lines = [rows.of_event(event) for event in read.news]
        (self.feed.extend if read.continues else self.feed.show)(lines)
        if read.news or not read.continues:
            self._cursor = read.news[-1].seq if read.news else 0
        self._ring(read)
        if isinstance(self.screen, screens.PageScreen):
            self.screen.board_was_read()

    def _show_tasks(self, read: BoardData, finished: bool) -> None:
        tasks = read.finished if finished else read.board.tasks
        closed = sum(read.board.counts.get(status, 0) for status in CLOSED)
        total = closed if finished else read.board.unfinished
        some = f", {len(tasks):,} of {total:,}" if len(tasks) < total else ""
        self.tasks.border_title = ("Finished tasks" if finished else "Tasks") + some
        empty = "None yet. d shows the open ones." if finished else NO_OPEN_TASKS
        self.tasks.update(rows.of_tasks(tasks, read.board), empty)

    def _ring(self, read: BoardData) -> None:
        """Ring the bell when a session starts to need a person, or calls again after an answer."""
        called = {event.session_id for event in read.news if _calls_a_person(event)}
        if read.calls.keys() - (self._calling - called):
            self.bell()
            self.sessions.scroll_home(animate=False)
        self._calling = set(read.calls)

    @property
    def pane(self) -> Pane:
        focused = self.screen_stack[0].focused
        return focused if isinstance(focused, Pane) else self.feed

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if isinstance(event.option_list, Pane) and (row := event.option_list.selected):
            read = partial(pages.details, subject=row.subject)
            self.push_screen(screens.PageScreen("Details", self.source, row.subject, read))

    def action_transcript(self) -> None:
        if isinstance(self.screen, screens.TranscriptScreen):
            self.screen.dismiss()
        elif (
            about := self.screen
            if isinstance(self.screen, screens.PageScreen)
            else self.pane.selected
        ):
            whose = about.subject.session_id
            heading = text.one_line(f"Transcript {short_session(whose)}")
            self.push_screen(
                screens.TranscriptScreen(
                    heading, self.source, about.subject, lambda _: pages.conversation(whose)
                )
            )
        else:
            self.notify("Select a session first.")

    def action_finished(self) -> None:
        self.shows_finished = not self.shows_finished
        self.board.display = True
        self.tasks.highlighted = 0
        self.tasks.scroll_home(animate=False)
        self.action_poll()

    def action_board(self) -> None:
        self.board.display = not self.board.display
        (self.sessions if self.board.display else self.feed).focus()

    def action_autoscroll(self) -> None:
        self.feed.following = not self.feed.following

    def action_select_text(self) -> None:
        if isinstance(self.screen, screens.PageScreen):
            self.push_screen(screens.SelectionScreen(pages.plain(self.screen.page)))
            return
        pane = self.pane
        lines = [row.as_text() for row in pane.rows]
        above = sum(line.count("\n") + 1 for line in lines[: pane.highlighted or 0])
        self.push_screen(screens.SelectionScreen("\n".join(lines), above))

    def action_copy(self) -> None:
        screen = self.screen
        if isinstance(screen, screens.SelectionScreen):
            copied = screen.area.selected_text or screen.area.text
        elif isinstance(screen, screens.PageScreen):
            copied = screen.get_selected_text() or pages.plain(screen.page)
        else:
            copied = self.pane.selected.as_text() if self.pane.selected else ""
        if copied:
            self.copy_to_clipboard(copied)
        size = text.count(len(copied), "character")
        self.notify(f"Sent {size} to the clipboard." if copied else "There is nothing to copy.")

    def action_save_screenshot(self) -> None:
        try:
            said = f"Saved {homefiles.save_screenshot(self.export_screenshot())}"
        except OSError as problem:
            said = f"Not saved. {failures.explain(problem).message}"
        self.notify(text.one_line(said), markup=False, timeout=10)

    def action_themes(self) -> None:
        self.push_screen(screens.Themes(self._keep_theme))

    def _keep_theme(self, name: str) -> None:
        try:
            homefiles.save_theme(name)
        except OSError as problem:
            said = f"The theme will not be remembered. {failures.explain(problem).message}"
            self.notify(text.one_line(said), markup=False, severity="warning")

    def action_keys(self) -> None:
        self.push_screen(screens.Keys([*MOVES, *((key, line) for key, _, _, line in KEYS)]))


def _calls_a_person(event: Event) -> bool:
    is_question = event.kind == EventKind.QUESTION and event.to_role == HUMAN
    return is_question or event.kind == EventKind.ATTENTION


def _summary(read: BoardData) -> Content:
    view = read.board
    parts = [
        rows.line(view.bus.project.name, "bold").truncate(30, ellipsis=True),
        rows.line(f"{len(read.calls)} NEEDS YOU" if read.calls else "", rows.ALARM),
        rows.line(
            "bus off: `aisquare team on`" if view.bus.mode == Bus.Mode.OFF else "", "$text-warning"
        ),
        rows.line(board.tally(view.counts), rows.MUTED),
    ]
    return Content("  ").join(filter(None, parts))


def _stale(problem: AisquareError) -> str:
    if problem.code == "store_busy":
        return "Another process has the store locked. The board goes on when it lets go."
    return f"Not up to date. {problem.message}"
