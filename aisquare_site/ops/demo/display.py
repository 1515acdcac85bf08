"""Shows the demo on the terminal board, on the web board, or as plain lines."""

import json
import subprocess
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from aisquare_site.ops.demo.playback import Playback
from aisquare_site.ops.demo.script import SCENES, Scene
from aisquare_site.ops.demo.stage import PROGRAM, DemoStage
from aisquare_site.server import control
from bus import context
from bus.boards import board
from bus.cli import display
from memory.cli.output import Output
from memory.core import text
from memory.core.errors import AisquareError
from memory.core.system import processes
from memory.models import OWNER_ID, User

# Should we be killed outright, the server leaves by itself.
SERVER_IDLE_S = 900
SERVER_STOP_WAIT_S = 10


def on_terminal(stage: DemoStage, playback: Playback) -> None:
    # Textual is slow to load, and only this way of watching needs it.
    from aisquare_site.ops.demo.terminal import DemoApp

    app = DemoApp(context.for_command().bus_place, stage, playback)
    app.run()
    playback.exit_code = playback.exit_code or app.return_code or 0
    if app.problem:
        raise app.problem


def in_lines(out: Output, stage: DemoStage, playback: Playback) -> None:
    scenes = _narrate(out, stage, playback)
    if playback.is_stopped:
        return
    if out.json:
        out.dump(_outcome(scenes))
    else:
        out.caller.stdout.write("" if out.quiet else "\n")
        display.once(out, context.for_command())


def on_web(out: Output, stage: DemoStage, playback: Playback) -> None:
    with _serving(stage) as (server, address):
        if playback.is_stopped:
            return
        link = address["login_url"]
        out.show({"url": address["url"], "login_url": link}, f"The board: {link}")
        out.caller.stdout.flush()
        if out.can_ask:
            # Some browsers return only when they are closed.
            threading.Thread(target=control.show_in_browser, args=[link], daemon=True).start()
            out.hint("The story starts when you open that link. Keep this window beside it.")
            logged_in = User.objects.filter(pk=OWNER_ID, last_login__isnull=False)
            playback.hold(until=lambda: logged_in.exists() or server.poll() is not None)
        scenes = _narrate(out, stage, playback)
        if playback.is_stopped:
            return
        if out.json:
            out.dump(_outcome(scenes))
        out.caller.stdout.flush()
        out.hint("The board stays up for you to look around. Ctrl-C ends the demo.")
        playback.hold(until=lambda: server.poll() is not None)
        # A signal is the only way to leave, and so no failure.
        playback.exit_code = 0


def _narrate(out: Output, stage: DemoStage, playback: Playback) -> list[Scene]:
    scenes, width = [], min(out.caller.columns, 100) - 1
    for number, scene in playback.scenes(stage):
        scenes.append(scene)
        if not out.json:
            lead = f"{number:>2}/{SCENES}  "
            parts = [(lead, scene.says), (" " * len(lead), scene.told and f"Told: {scene.told}")]
            out.confirm(None, [_hanging(first, said, width) for first, said in parts if said])
            out.caller.stdout.flush()
    return scenes


def _hanging(lead: str, said: str, width: int) -> str:
    return textwrap.fill(
        said,
        max(width, 40),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )


def _outcome(scenes: list[Scene]) -> dict[str, Any]:
    return {"scenes": scenes, "board": board.whole(context.for_command().bus)}


@contextmanager
def _serving(stage: DemoStage) -> Iterator[tuple[subprocess.Popen[bytes], dict[str, str]]]:
    """Run a server as our own child process, so that it ends when we do."""
    log = stage.folder / "server.log"
    with log.open("wb") as errors:
        server = subprocess.Popen(
            [*PROGRAM, "serve", "--json", "--port=0", f"--exit-when-idle={SERVER_IDLE_S}"],
            cwd=stage.repo,
            env=stage.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            **processes.detached(),
        )
    with server:
        try:
            assert server.stdout
            address = json.loads(server.stdout.readline() or "{}")
            if "url" not in address:
                why = address.get("message") or log.read_text("utf-8", "replace")[-400:]
                message = f"The server did not start: {text.one_line(why)} Try without --web."
                raise AisquareError("server_unavailable", message)
            yield server, address
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(SERVER_STOP_WAIT_S)
            server.kill()
