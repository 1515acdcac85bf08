"""Writes a command's data to stdout and its diagnostics to stderr.

Stored text is never read as markup.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.db.models import Model

from memory import discovery
from memory.access import actors
from memory.core import caller, frames, text
from memory.core.errors import AisquareError

if TYPE_CHECKING:
    from rich.console import Console


class Output:
    """A command's output, as text or as JSON according to the global flags."""

    def __init__(
        self, *, json: bool = False, quiet: bool = False, verbose: bool = False, color: bool = True
    ) -> None:
        self.caller = caller.current()
        self.json, self.quiet, self.verbose = json, quiet, verbose
        env = self.caller.env
        self.color = (
            color
            and self.caller.stdout_is_terminal
            and not env.get("NO_COLOR")
            and env.get("TERM") != "dumb"
        )

    def show(self, data: Any, lines: str | Iterable[str], *, verbatim: bool = False) -> None:
        """Print what was asked for: `data` under --json, or else `lines`.

        Pass either as an iterator if it is costly to make. `verbatim` is for text that is framed
        and quoted already, or that will be edited and saved.
        """
        if self.json:
            self.dump(data)
        elif shown := lines if isinstance(lines, str) else "\n".join(lines):
            shown = text.clean(shown)
            self.caller.stdout.write((shown if verbatim else defused(shown)) + "\n")

    def confirm(self, data: Any, lines: str | Iterable[str]) -> None:
        """Print what was done, like `show`. `--quiet` leaves the words out."""
        self.show(data, "" if self.quiet else lines)

    def dump(self, data: Any) -> None:
        dumped = json.dumps(data, default=_as_json)
        # Escaping `<` keeps the value the same for a parser, and hides any tag from a model.
        safe = dumped if defused(dumped) == dumped else dumped.replace("<", "\\u003c")
        self.caller.stdout.write(safe + "\n")

    def hint(self, message: str) -> None:
        if not self.quiet and not self.json:
            self._diagnose(message)

    def warn(self, message: str) -> None:
        self._diagnose(f"warning: {message}")

    def debug(self, message: str) -> None:
        if self.verbose:
            self._diagnose(f"debug: {message}")

    def fail(self, problem: AisquareError) -> None:
        if self.json:
            self.dump(problem.as_json())
        else:
            self._diagnose(f"error: {problem.message}")

    def ask(self, question: str) -> bool:
        self.caller.require_own_process()
        self.caller.stderr.write(f"{text.one_line(question)} [y/N] ")
        self.caller.stderr.flush()
        try:
            return input().strip().lower() in ("y", "yes")
        except EOFError:
            return False

    @property
    def can_ask(self) -> bool:
        return self.caller.stdin_is_terminal and self.caller.stdout_is_terminal and not self.json

    def console(self) -> "Console":
        from rich.console import Console  # Slow to import, and seldom needed.

        return Console(
            file=self.caller.stdout,
            width=self.caller.columns if self.caller.stdout_is_terminal else 120,
            force_terminal=self.color,
            color_system="standard" if self.color else None,
            markup=False,
            emoji=False,
            highlight=False,
        )

    @contextmanager
    def progress(
        self, label: str, total: int, shown_from: int = 1_000
    ) -> Iterator[Callable[[int], None]]:
        """Show a progress bar on a terminal's stderr, if the work is long enough to need one."""
        if self.quiet or total < shown_from or not self.caller.stderr.isatty():
            yield lambda _: None
            return
        # Slow to import, and seldom needed.
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(file=self.caller.stderr), transient=True) as bar:
            work = bar.add_task(label, total=total)
            yield lambda done: bar.advance(work, done)

    def _diagnose(self, message: str) -> None:
        self.caller.stdout.flush()
        self.caller.stderr.write(text.one_line(message) + "\n")


def defused(shown: str) -> str:
    """Return text with any of our tags made harmless, unless a person runs the command.

    A model reads a command's output as it reads a briefing, whoever wrote the text.
    """
    if (safe := frames.defuse(shown)) == shown:
        return shown
    return shown if actors.from_environment().is_person else safe


def _as_json(value: Any) -> Any:
    if isinstance(value, Iterator):
        return list(value)
    is_record = isinstance(value, Model) or hasattr(value, "as_json")
    return discovery.serialize(value) if is_record else str(value)


def facts(pairs: Iterable[tuple[str, object]]) -> Iterator[str]:
    """Yield aligned `name  value` lines, leaving out empty values."""
    kept = [(name, value) for name, value in pairs if value not in (None, "", False)]
    width = max((len(name) for name, _ in kept), default=0)
    for name, value in kept:
        yield f"{name:<{width}}  {value}"


def columns(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Yield rows as lines with aligned columns."""
    cells = [[text.one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def indented(stored: str) -> str:
    """Indent the later lines of stored text, so that none reads as a line of ours."""
    return stored.replace("\n", "\n    ")
