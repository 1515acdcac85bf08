"""The terminal board, with the demo's captions above it."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from aisquare_site.ops.demo.playback import TICK_S, Playback
from aisquare_site.ops.demo.script import SCENES, Scene
from aisquare_site.ops.demo.stage import DemoStage
from bus.tui import rows
from bus.tui.app import BoardApp
from memory.projects.places import Place


class Played(Message):
    def __init__(self, number: int, scene: Scene) -> None:
        super().__init__()
        self.number, self.scene = number, scene


class DemoApp(BoardApp):
    CSS = (
        BoardApp.CSS
        + """
    #caption {
        height: 6;
        padding: 0 1;
        border: round $accent;
        border-title-style: bold;
    }
    .wide #caption { height: 4; }
    """
    )
    BINDINGS = [Binding("space", "pause", show=False), Binding("n", "next", show=False)]

    def __init__(self, place: Place, stage: DemoStage, playback: Playback) -> None:
        super().__init__(place, interval=0.5)
        self.stage, self.playback = stage, playback
        self.caption = Static("A scripted team is starting…", id="caption", markup=False)
        self.number = 0
        self.problem: Exception | None = None

    def compose(self) -> ComposeResult:
        yield self.caption
        yield from super().compose()

    def on_mount(self) -> None:
        self._label()
        self.run_worker(self._play, thread=True)
        self.set_interval(TICK_S * 2, self._leave_if_stopped)

    def on_unmount(self) -> None:
        self.playback.is_stopped = True

    def leave_on_signals(self) -> None:
        """Do nothing, since `Playback` handles signals until the clean-up is over."""

    def on_played(self, played: Played) -> None:
        self.number, scene = played.number, played.scene
        caption = rows.line(scene.says, "bold")
        if scene.told:
            caption += Content("\n") + rows.line(f"Told: {scene.told}", "$text-accent")
        self.caption.update(caption)
        self._label()
        self.action_poll()

    def action_pause(self) -> None:
        self.playback.is_paused = not self.playback.is_paused
        self._label()

    def action_next(self) -> None:
        self.playback.skips = True

    def _label(self) -> None:
        pause = "paused: Space goes on" if self.playback.is_paused else "Space pause"
        keys = "Tab and Enter look around" if self.number == SCENES else f"{pause} · n next"
        self.caption.border_title = f"Demo {self.number or 1}/{SCENES}"
        self.caption.border_subtitle = f"{keys} · q quit"

    def _play(self) -> None:
        try:
            for number, scene in self.playback.scenes(self.stage):
                self.post_message(Played(number, scene))
        except Exception as problem:
            # Reported once the terminal is ours again.
            self.problem, self.playback.is_stopped = problem, True

    def _leave_if_stopped(self) -> None:
        if self.playback.is_stopped:
            self.exit()
