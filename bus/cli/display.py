"""Shows the board in a terminal, once or live.

Rich and Textual are imported only where they are used, since they are slow to load.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

from bus import backends, context
from bus.boards import board, labels
from bus.models import State
from memory.cli.output import Output, defused
from memory.projects.places import Place
from memory.store import failures

TASKS_PER_STATUS = 15
FEED_LINES = 10


def once(out: Output, ctx: context.BusContext) -> None:
    if out.json:
        out.dump(board.whole(ctx.bus))
        return
    from bus.cli import richboard

    console = out.console()
    with console.capture() as drawn:
        console.print(richboard.render(labels.glance(ctx.bus, TASKS_PER_STATUS, FEED_LINES)))
    out.caller.stdout.write(defused(drawn.get()))


def live(out: Output, ctx: context.BusContext, interval: float) -> int:
    if prepare_textual(out):
        from bus.tui.app import BoardApp

        app = BoardApp(ctx.bus_place, interval)
        app.run()
        return app.return_code or 0
    with suppress(KeyboardInterrupt):
        views = _watch(out, ctx.bus_place, interval)
        (_redraw if _can_redraw(out) else _append)(out, views)
    return 0


def prepare_textual(out: Output) -> bool:
    """Return whether Textual can run here. If so, load it and pass `--no-color` on to it."""
    if not (_can_redraw(out) and out.caller.stdin_is_terminal and os.isatty(2)):
        return False
    try:
        import_module("bus.tui.app")
    except ImportError as problem:
        out.warn(f"Textual cannot be loaded ({problem}). Reinstall aisquare to get the full board.")
        return False
    if not out.color:
        os.environ["NO_COLOR"] = "1"
    return True


def _can_redraw(out: Output) -> bool:
    is_dumb = out.caller.env.get("TERM", "").lower() in ("dumb", "unknown")
    return out.caller.stdout_is_terminal and not is_dumb


def _watch(out: Output, place: Place, interval: float) -> Iterator[labels.LabelledBoard]:
    """Yield the board at each interval, and ring the bell for a new call.

    A failed read is retried.
    """
    calling, fault = set[str](), ""
    while True:
        try:
            bus = context.bus_of(place)
            backends.current(bus).watch()
            view, fault = labels.glance(bus, TASKS_PER_STATUS, FEED_LINES), ""
        except failures.STORE_ERRORS as problem:
            if fault != (fault := failures.explain(problem).message):
                out.warn(fault)
        else:
            before, calling = calling, {s.pk for s in view.sessions if s.state == State.ATTENTION}
            if calling - before and out.caller.stdout_is_terminal:
                out.caller.stdout.write("\a")
            yield view
        time.sleep(interval)


def _redraw(out: Output, views: Iterator[labels.LabelledBoard]) -> None:
    from rich.console import Console
    from rich.live import Live

    from bus.cli import richboard

    # Not `out.console()`, whose width is fixed and which moves the cursor only in colour.
    console = Console(file=out.caller.stdout, no_color=not out.color, markup=False)
    with Live(console=console, screen=True, auto_refresh=False) as screen:
        for view in views:
            screen.update(richboard.render(view), refresh=True)


def _append(out: Output, views: Iterator[labels.LabelledBoard]) -> None:
    """Print the board again each time that it changes, for a pipe or a dumb terminal."""
    from bus.cli import richboard

    console, shown = out.console(), None
    for view in views:
        sessions = [(session.pk, session.state, session.role) for session in view.sessions]
        marks = (view.session_labels, view.checks, view.merges)
        if shown != (shown := (view.bus.last_seq, view.bus.mode, sessions, marks)):
            console.print(richboard.render(view), "")
