"""The demo's story. The team's actions are scripted, but what it is told comes from real hooks."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from aisquare_site.ops.demo.player import Player
from aisquare_site.ops.demo.stage import DemoStage
from memory.core.errors import AisquareError

DECISION = "One coupon an order; they never stack"
FACT = "Prices are integer cents, never floats"
FEEDBACK = "An expired coupon is still accepted"
SCENES = 11


@dataclass(frozen=True)
class Scene:
    says: str
    # A line that a hook gave to a session during the scene.
    told: str | None = None

    def as_json(self) -> dict[str, str | None]:
        return asdict(self)


class Story:
    def __init__(self, stage: DemoStage) -> None:
        self.planner = Player(stage, "a17c40e2", "planner")
        self.coder = Player(stage, "b52e91d7", "coder")
        self.other_coder = Player(stage, "c83f26a9", "coder")
        self.runner = Player(stage, "d94b75c3", "runner")
        self.newcomer = Player(stage, "e60d38f5", "coder")

    def scenes(self) -> Iterator[Scene]:
        """Yield the scenes, playing each only when it is asked for."""
        yield from self._planning()
        yield from self._coding()
        yield from self._reviewing()
        yield from self._handing_over()

    def _planning(self) -> Iterator[Scene]:
        planner, team = self.planner, (self.planner, self.coder, self.other_coder, self.runner)
        briefings = [player.start() for player in team]
        for player in team:
            player.stop()
        yield Scene(
            "Four agents start in one repository, as with `AISQUARE_ROLE=coder claude`. "
            "A hook tells each who it is and how to work.",
            _line_with(planner.short_id, briefings[0]),
        )
        planner.prompt("Add coupons to the shop.")
        planner.run("team", "focus", "planning coupons")
        for_coder = ("--role", "coder")
        self.model = planner.add_task("Add the coupon model", "Code, amount, expiry.", *for_coder)
        after_model = (*for_coder, "--needs", self.model)
        planner.add_task("Apply coupons at checkout", "Lower the total.", *after_model)
        self.field = planner.add_task("Add a coupon field", "On the cart page.", *for_coder)
        yield Scene(
            "You ask the planner for coupons. It adds three tasks; checkout needs the model first."
        )
        planner.run("note", DECISION, "--kind", "decision", "--to", "coder")
        planner.stop("Three tasks are on the board.")
        told = self.coder.prompt("Take the next task.")
        yield Scene(
            "The planner makes a decision. Each coder hears it at its next prompt, "
            "and you forward nothing.",
            _line_with(DECISION, told),
        )

    def _coding(self) -> Iterator[Scene]:
        self.other_coder.prompt("Take the next task.")
        _take_next(self.coder, "the coupon model")
        _take_next(self.other_coder, "the cart page")
        yield Scene(
            "Both coders ask for the next task, and each gets its own. "
            "Checkout is held back until the model is done."
        )
        self.other_coder.ask_permission("May I run `npm install`?")
        yield Scene(
            "One coder is stuck at a permission prompt. "
            "The board says NEEDS YOU, so you know which terminal to go to."
        )
        self.other_coder.prompt("Yes, go on.")
        self.coder.run("remember", FACT)
        self.coder.run("task", "review", self.model, "--note", "Run pytest tests/coupons")
        self.coder.stop("The model is in review.")
        yield Scene(
            f"You answer it. The first coder saves what it has learned, “{FACT}”, "
            "and sends its work to review."
        )

    def _reviewing(self) -> Iterator[Scene]:
        coder, runner = self.coder, self.runner
        runner.prompt("Check what is in review.")
        runner.run("task", "next", "--status", "review", "--claim")
        runner.run("task", "reopen", self.model, "--reason", FEEDBACK)
        runner.stop("I sent the model back.")
        told = coder.prompt("Carry on.")
        yield Scene(
            "The runner finds a bug and reopens the task. Its feedback goes straight to the coder.",
            _line_with(FEEDBACK, told),
        )
        _take_next(coder, "coupon expiry")
        coder.run("task", "review", self.model, "--note", "Expiry is checked now")
        coder.stop("Fixed, and in review again.")
        runner.prompt("Check it again.")
        runner.run("task", "next", "--status", "review", "--claim")
        runner.run("task", "done", self.model, "--note", "All 12 tests pass")
        runner.stop("The model is done.")
        yield Scene("The coder fixes it and the runner passes it, which frees the checkout task.")

    def _handing_over(self) -> Iterator[Scene]:
        self.coder.end()
        briefing = self.newcomer.start()
        yield Scene(
            "That coder quits, and a new session starts with an empty context. "
            "It already knows what the old one learned.",
            _line_with(FACT, briefing),
        )
        self.newcomer.prompt("Take the next task.")
        _take_next(self.newcomer, "checkout totals")
        self.other_coder.run("task", "review", self.field, "--note", "Open /cart")
        self.other_coder.stop("The field is in review.")
        yield Scene("The new session takes checkout, and the work goes on.")
        yield Scene(
            "That is aisquare: one memory and one board for all your agents. "
            "In your own repository, run `aisquare init --agent claude-code`."
        )


def _take_next(coder: Player, focus: str) -> None:
    coder.run("task", "next", "--role", "coder", "--claim")
    coder.run("team", "focus", focus)


def _line_with(words: str, told: str) -> str:
    for line in told.splitlines():
        if words in line:
            return line.strip().removeprefix("- ")
    message = f"A hook in the demo did not pass on “{words}”. `aisquare doctor` may say why."
    raise AisquareError("demo_failed", message)
