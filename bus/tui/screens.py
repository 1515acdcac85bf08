"""The modal screens that open over the live board."""

import asyncio
from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.events import Click
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static, TextArea

from bus.models import Bus
from bus.tui import pages
from bus.tui.pages import Page
from bus.tui.reader import BoardReader
from bus.tui.rows import RowSubject
from memory.store import failures


class Overlay(ModalScreen[None]):
    BINDINGS = [Binding("escape,q", "dismiss")]

    def on_click(self, event: Click) -> None:
        if event.widget is self:
            self.dismiss()


class PageScreen(Overlay):
    """A page that is read in a worker, and again whenever the board is."""

    BINDINGS = [
        Binding("enter", "dismiss"),
        Binding("c", "app.copy"),
        Binding("o", "app.transcript"),
        Binding("r", "reload"),
        Binding("s", "app.save_screenshot"),
        Binding("v", "app.select_text"),
    ]
    HINT = "o transcript · v select · c copy · Esc back"

    def __init__(
        self, heading: str, source: BoardReader, subject: RowSubject, read: Callable[[Bus], Page]
    ) -> None:
        super().__init__()
        self.heading, self.source, self.subject, self.read = heading, source, subject, read
        self.page: Page = []
        self._is_reading = False

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="frame") as frame:
            frame.border_title, frame.border_subtitle = Content(self.heading), self.HINT
            yield Static("Reading…", markup=False)

    def on_mount(self) -> None:
        self.action_reload()

    def on_resize(self) -> None:
        self.call_after_refresh(self._lay_out)

    def board_was_read(self) -> None:
        self.action_reload()

    def action_reload(self) -> None:
        if not self._is_reading:
            self._is_reading = True
            self.run_worker(self._reload())

    async def _reload(self) -> None:
        page = await asyncio.to_thread(self._read)
        self._is_reading = False
        if page != self.page:
            self.page = page
            self._lay_out()

    def _read(self) -> Page:
        try:
            with self.source.opened() as bus:
                return self.read(bus)
        except Exception as problem:
            error = failures.explain(problem)
            return self.page if error.code == "store_busy" else [pages.remark(error.message)]

    def _lay_out(self) -> None:
        if not (self.page and self.is_attached):
            return
        body = self.query_one(Static)
        paragraphs = (_hanging(*paragraph, body.size.width or 70) for paragraph in self.page)
        body.update(Content("\n").join(paragraphs))


class TranscriptScreen(PageScreen):
    HINT = "r read again · v select · c copy · Esc back"

    def on_mount(self) -> None:
        self.query_one(VerticalScroll).anchor()

    def board_was_read(self) -> None:
        """Do nothing. A transcript may be megabytes, so it is read again only on request."""


class SelectionScreen(Overlay):
    """A frozen copy of some text, to select from by keyboard or mouse."""

    BINDINGS = [Binding("v", "dismiss"), Binding("c", "app.copy", priority=True)]

    def __init__(self, frozen: str, line: int = 0) -> None:
        super().__init__()
        self.area = TextArea(frozen, read_only=True, classes="frame")
        self.line = line

    def compose(self) -> ComposeResult:
        self.area.border_title = "Select text"
        self.area.border_subtitle = "drag, or Shift and arrows · c copy · Esc back"
        yield self.area

    def on_mount(self) -> None:
        self.call_after_refresh(self.area.move_cursor, (self.line, 0))


class Themes(Overlay):
    """A list of themes, which previews each as the cursor reaches it."""

    BINDINGS = [Binding("escape,q,t", "dismiss")]

    def __init__(self, keep: Callable[[str], None]) -> None:
        super().__init__()
        self.keep = keep

    def compose(self) -> ComposeResult:
        self.chosen, self.names = self.app.theme, sorted(self.app.available_themes)
        choices = OptionList(*self.names, classes="frame")
        choices.border_title, choices.border_subtitle = "Theme", "Enter keep · Esc back"
        choices.highlighted = self.names.index(self.chosen)
        yield choices

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.app.theme = self.names[event.option_index]

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.chosen = self.names[event.option_index]
        self.keep(self.chosen)
        self.dismiss()

    def on_screen_suspend(self) -> None:
        self.app.theme = self.chosen


class Keys(Overlay):
    BINDINGS = [Binding("question_mark,enter", "dismiss")]

    def __init__(self, keys: list[tuple[str, str]]) -> None:
        super().__init__()
        self.page = list(pages.facts(*keys))

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="frame") as frame:
            frame.border_title, frame.border_subtitle = "Keys", "Esc back"
            yield Static(Content("\n").join(label + said for label, said in self.page))


def _hanging(label: Content, said: Content, width: int) -> Content:
    """Indent the later lines of a paragraph, so that no stored text can pass for a label."""
    indent = pages.indent(label)
    lines = said.expand_tabs(4).wrap(max(width - indent, 8))
    return label + Content("\n" + " " * indent).join(line.rstrip() for line in lines)
