"""List widgets that keep their selection and scroll position while their rows change."""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.reactive import var
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from bus.tui.reader import FEED_KEPT
from bus.tui.rows import MUTED, BoardRow

# Dropping old lines lays the whole feed out again, so it is done seldom.
FEED_SLACK = 250


class Pane(OptionList):
    BINDINGS = [Binding("j", "cursor_down", show=False), Binding("k", "cursor_up", show=False)]

    def __init__(self, name: str, empty: str) -> None:
        super().__init__(id=name, markup=False)
        self.rows: list[BoardRow] = []
        self.empty = empty
        self._laid_out_for = 0

    @property
    def selected(self) -> BoardRow | None:
        return self.rows[self.highlighted] if self.rows and self.highlighted is not None else None

    def show(self, rows: list[BoardRow]) -> None:
        was, position, scrolled = self.selected, self.highlighted or 0, self.scroll_y
        self.rows, self._laid_out_for = rows, self._room
        if not rows:
            self.set_options([Option(Content.assemble((self.empty, MUTED)), disabled=True)])
            return
        self.set_options([Option(self._prompt(row)) for row in rows])
        keys = [row.subject.key for row in rows]
        moved_to = keys.index(was.subject.key) if was and was.subject.key in keys else position
        self.highlighted = min(moved_to, len(rows) - 1)
        self.scroll_to(y=scrolled, animate=False, immediate=True, force=True)

    def update(self, rows: list[BoardRow], empty: str = "") -> None:
        """Show the rows if they have changed.

        Most reads change nothing, and then cost no layout.
        """
        if rows != self.rows or empty not in ("", self.empty):
            self.empty = empty or self.empty
            self.show(rows)

    def on_resize(self) -> None:
        if self._room != self._laid_out_for:
            self.show(self.rows)

    @property
    def _room(self) -> int:
        return self.scrollable_content_region.width or self._laid_out_for or 78

    def _prompt(self, row: BoardRow) -> Content:
        return row.cut(self._laid_out_for)


class FeedPane(Pane):
    following = var(True)

    def extend(self, rows: list[BoardRow]) -> None:
        if not rows:
            return
        # Somebody who is reading further up keeps more of it.
        kept = FEED_KEPT if self.following else FEED_KEPT * 5
        if not self.rows or len(self.rows) + len(rows) > kept + FEED_SLACK:
            self.show((self.rows + rows)[-kept:])
            self.scroll_to_highlight()
        else:
            self.rows += rows
            self.add_options([Option(self._prompt(row)) for row in rows])
        self._follow()

    def watch_following(self) -> None:
        self.border_title = "Feed" if self.following else "Feed, held: a follows it again"
        self._follow()

    def on_resize(self) -> None:
        self._follow()

    def on_option_list_option_highlighted(self) -> None:
        if self.rows and self.highlighted != len(self.rows) - 1:
            self.following = False

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        if self.max_scroll_y:
            self.following = False

    def show(self, rows: list[BoardRow]) -> None:
        super().show(rows)
        self._follow()

    def _follow(self) -> None:
        if self.following and self.rows:
            self.highlighted = len(self.rows) - 1
            self.scroll_to_highlight()

    def _prompt(self, row: BoardRow) -> Content:
        return row.wrapped(self._laid_out_for)
