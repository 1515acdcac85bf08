"""Interactive Claude Code sessions on pseudo-terminals, all in one sandbox.

A scene is a function of a module that runs inside the sandbox, starts sessions on the stage that
it is given, and returns what the test needs. Commands that judge whether a client is alive belong
in the scene too, since process ids mean nothing outside.
"""

import json
import os
import subprocess
import threading
import time
import traceback
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer

from tests.clients import anthropic_wire, claude, model, sandbox
from tests.clients.script import Step
from tests.terminal import ESCAPES, Terminal
from tests.world import World

# The limits only end a scene that would hang.
PATIENCE, SCENE_LIMIT = 120, 600


@dataclass
class Turn:
    """One request to the model. `result` is that of the tool called in the turn before."""

    news: str
    result: str
    heard: str = field(repr=False)
    at: float = field(default_factory=time.monotonic)


# A session's model. It is sent each turn and yields its reply; its first yield only receives.
Policy = Generator[Step | None, Turn, None]


class Player:
    """One client, and the model behind it."""

    def __init__(self, name: str, policy: Policy):
        self.name, self.policy = name, policy
        self.turns: list[Turn] = []
        self.terminal: Terminal
        self._calls: set[str] = set()
        self._one_at_a_time = threading.Lock()
        next(policy)

    @property
    def screen(self) -> str:
        return " ".join(ESCAPES.sub(" ", self.terminal.output).split())

    def reply(self, request: dict) -> Step:
        with self._one_at_a_time:
            results = anthropic_wire.tool_results(request)
            result = "\n".join(text for call, text in results.items() if call not in self._calls)
            self._calls.update(results)
            turn = Turn(anthropic_wire.news(request), result, anthropic_wire.heard(request))
            self.turns.append(turn)
            try:
                return self.policy.send(turn)
            except StopIteration:
                return model.FILLER

    def kill(self) -> None:
        self.terminal.process.kill()
        self.terminal.process.wait()


class Stage(ThreadingHTTPServer):
    def __init__(self, world: World, executable: str, env: dict[str, str]):
        super().__init__(("127.0.0.1", model.PORT), model.Handler)
        self.world, self.executable, self.env = world, executable, env
        self.players: dict[str, Player] = {}
        self.faults: list[str] = []

    def start(self, name: str, role: str, policy: Policy) -> Player:
        import termios  # Windows has none, and must get far enough to skip.

        player = self.players[name] = Player(name, policy)
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 160))
        process = subprocess.Popen(
            [self.executable, "--permission-mode", "default"],
            cwd=self.world.repo,
            env=self.env | {"AISQUARE_ROLE": role, "ANTHROPIC_BASE_URL": f"{model.URL}/{name}"},
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        )
        os.close(theirs)
        player.terminal = Terminal(process, ours)
        return player

    def type(self, player: Player, line: str) -> None:
        """A busy client can drop an early Enter, so it is pressed until the line is taken."""
        history = self.world.home / ".claude" / "history.jsonl"

        def times_taken() -> int:
            return history.read_text().count(json.dumps(line)) if history.exists() else 0

        def enter() -> bool:
            if not (taken := times_taken() > before):
                player.terminal.type("\r")
            return taken

        self.wait_for(f"{player.name}'s input box", lambda: "❯" in player.terminal.output)
        before = times_taken()
        player.terminal.type(f"\x1b[200~{line}\x1b[201~")
        self.wait_for(f"{player.name} to take {line!r}", enter, pause=0.5)

    def wait_for(self, what: str, condition: Callable, pause: float = 0.1):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert not self.faults, "\n".join(self.faults)
            assert time.monotonic() < deadline, f"Waited in vain for {what}."
            time.sleep(pause)
        return value

    def answer(self, path: str, request: dict) -> tuple[str, str]:
        """The path starts with the player's name. Side requests never reach a policy."""
        _, name, rest = path.split("/", 2)
        step = model.FILLER
        if anthropic_wire.is_agent_turn(f"/{rest}", request):
            try:
                step = self.players[name].reply(request)
            except Exception:
                self.faults.append(f"{name}'s policy failed:\n{traceback.format_exc()}")
        return anthropic_wire.reply(path, request, step)

    def report(self) -> str:
        lines = []
        for player in self.players.values():
            lines.append(f"--- {player.name}, after {len(player.turns)} turns")
            lines += [f"sent: {turn.news[-700:]!r}" for turn in player.turns[-4:]]
            lines.append(f"screen: {player.screen[-1000:]}")
        return "\n".join([*lines, "--- board", self.world.run("board", code=None).stdout])


def play(scene: Callable[[Stage], object], world: World):
    """Gives what the scene returns. The world's resident must not be running outside."""
    claude.require_claude()
    quiet = {"TERM": "xterm-256color", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false"}
    env = claude.environment(world.home.resolve(), world.env | quiet)
    answer_dialogs(world, env["ANTHROPIC_API_KEY"])
    executable = str(claude.find_claude())
    return sandbox.call(_play_inside, scene, world, executable, env, timeout=SCENE_LIMIT)


def answer_dialogs(world: World, key: str) -> None:
    file = world.home / ".claude.json"
    state = json.loads(file.read_text()) if file.exists() else {}
    state |= {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [key[-20:]], "rejected": []},
        "projects": {str(world.repo.resolve()): {"hasTrustDialogAccepted": True}},
    }
    file.write_text(json.dumps(state))


def _play_inside(scene: Callable[[Stage], object], world: World, executable: str, env: dict):
    stage = Stage(world, executable, env)
    threading.Thread(target=stage.serve_forever, daemon=True).start()
    try:
        result = scene(stage)
        assert not stage.faults, "\n".join(stage.faults)
    except Exception:
        print(stage.report())
        raise
    return result
