"""Plays the demo's scenes at reading speed, until they end or the user stops them."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aisquare_site.ops.demo.script import SCENES, Scene, Story
from aisquare_site.ops.demo.stage import DemoStage

WORDS_PER_S = 4.5
SHORTEST_SCENE_S = 3
TICK_S = 0.05
STOPPING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


class Playback:
    """The state of playing. It uses plain flags, since a signal handler may not take a lock."""

    def __init__(self, speed: float | None) -> None:
        # None plays with no pauses.
        self.speed = speed
        self.is_stopped = self.is_paused = self.skips = False
        self.exit_code = 0

    def scenes(self, stage: DemoStage) -> Iterator[tuple[int, Scene]]:
        """Play each scene and yield it with its number, from 1."""
        story, reading_s = Story(stage).scenes(), 0.0
        for number in range(1, SCENES + 1):
            if not self._wait(reading_s):
                return
            scene = next(story)
            yield number, scene
            words = len(f"{scene.says} {scene.told or ''}".split())
            reading_s = max(words / WORDS_PER_S, SHORTEST_SCENE_S) / self.speed if self.speed else 0

    def hold(self, until: Callable[[], object]) -> None:
        while not (self.is_stopped or until()):
            time.sleep(TICK_S)

    @contextmanager
    def stopped_by_signals(self) -> Iterator[None]:
        """Turn signals into a request to stop, so that a second Ctrl-C cannot interrupt the
        clean-up.
        """
        known = [getattr(signal, name) for name in STOPPING_SIGNALS if hasattr(signal, name)]
        before = {signum: signal.signal(signum, self._on_signal) for signum in known}
        try:
            yield
        finally:
            for signum, handler in before.items():
                signal.signal(signum, handler)

    def _on_signal(self, signum: int, _: object) -> None:
        self.is_stopped, self.exit_code = True, self.exit_code or 128 + signum

    def _wait(self, seconds: float) -> bool:
        while (seconds > 0 or self.is_paused) and not (self.is_stopped or self.skips):
            time.sleep(TICK_S)
            seconds -= 0 if self.is_paused else TICK_S
        self.skips = False
        return not self.is_stopped
