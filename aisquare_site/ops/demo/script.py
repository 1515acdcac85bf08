"""The demo's story. The team's actions are scripted, but what it is told comes from real hooks."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from aisquare_site.ops.demo import shop
from aisquare_site.ops.demo.player import Player
from aisquare_site.ops.demo.stage import DemoStage
from memory.core.errors import AisquareError

DECISION = "One coupon an order; they never stack"
FACT = "Prices are integer cents, never floats"
CONFLICT = "It conflicts with main in cart.html"
FAILURE = "Merged with main, it fails the check"
ALL_MERGED = "2 merged, 0 reopened, 0 waiting"
SCENES = 11


@dataclass(frozen=True)
class Scene:
    says: str
    # A line that a hook or a command gave during the scene.
    told: str | None = None

    def as_json(self) -> dict[str, str | None]:
        return asdict(self)


class Story:
    def __init__(self, stage: DemoStage) -> None:
        self.stage = stage
        self.planner = Player(stage, "a17c40e2", "planner")
        self.coder = Player(stage, "b52e91d7", "coder", "coder-1")
        self.other_coder = Player(stage, "c83f26a9", "coder", "coder-2")
        self.runner = Player(stage, "d94b75c3", "runner")
        self.successor = Player(stage, "e60d38f5", "coder", "coder-2")

    def scenes(self) -> Iterator[Scene]:
        """Yield the scenes, playing each only when it is asked for."""
        yield from self._planning()
        yield from self._coding()
        yield from self._crashing()
        yield from self._merging()

    def _planning(self) -> Iterator[Scene]:
        planner, briefing = self.planner, self.planner.start()
        self.coder.start()
        self.doomed_client = self.other_coder.spawn_client()
        self.other_coder.start()
        self.runner.start()
        for player in (self.coder, self.other_coder, self.runner):
            player.stop()
        yield Scene(
            'Four agents start, as with `aisquare team start "Add coupons"`. '
            "Each coder has a git worktree of its own.",
            _line_with(planner.short_id, briefing),
        )
        planner.prompt("Add coupons to the shop.")
        add, for_coder = planner.add_task, ("--role", "coder")
        self.model = add("Add the coupon model", "Code and amount.", *for_coder)
        self.field = add("Add a coupon field", "On the cart page.", *for_coder)
        after_model = (*for_coder, "--needs", self.model)
        self.checkout = add("Apply coupons at checkout", "Lower the total.", *after_model)
        self.banner = add("Announce the coupon", "On the cart page.", *for_coder)
        self.rename = add("Rename price to cents", "It returns cents.", *for_coder)
        planner.run("note", DECISION, "--kind", "decision", "--to", "coder")
        planner.stop("Five tasks are on the board.")
        yield Scene(
            "The planner adds five tasks and makes a decision. You forward nothing.",
            _line_with(DECISION, self.coder.prompt("Take the next task.")),
        )

    def _coding(self) -> Iterator[Scene]:
        coder, other = self.coder, self.other_coder
        other.prompt("Take the next task.")
        coder.take(self.model, "model")
        other.take(self.field, "field")
        other.ask_permission("May I run `npm install`?")
        yield Scene("Each coder takes a task. One waits at a permission prompt: NEEDS YOU.")
        other.prompt("Yes, go on.")
        other.run("remember", FACT)
        coder.hand_in(self.model, "Add the coupon model", shop.MODEL)
        other.hand_in(self.field, "Add a coupon field", shop.FIELD)
        self._pass(self.model, self.field)
        yield Scene(
            "You answer it. Both hand in a commit and the runner passes them: done, not merged."
        )
        told = _line_with("git merge", coder.take(self.checkout, "checkout"))
        coder.git(*told.split("`")[1].split()[1:])
        yield Scene("Checkout needs the model, so its coder is told exactly what to merge.", told)

    def _crashing(self) -> Iterator[Scene]:
        self.other_coder.take(self.banner, "banner")
        self.stage.write(self.other_coder.folder, shop.BANNER)
        self.doomed_client.kill()
        self.doomed_client.wait()
        briefing = self.successor.start()
        self.successor.prompt("Carry on.")
        self.successor.run("task", "claim", self.banner)
        yield Scene(
            "The other coder is killed in the middle of a task. A new session takes over "
            "its task and its files, and knows what it learned.",
            _line_with(FACT, briefing),
        )
        self.successor.hand_in(self.banner, "Announce the coupon", {})
        self.successor.take(self.rename, "rename")
        self.successor.hand_in(self.rename, "Rename price to cents", shop.RENAME)
        self.coder.hand_in(self.checkout, "Apply coupons at checkout", shop.CHECKOUT)
        self._pass(self.banner, self.rename, self.checkout)
        yield Scene("All five are done. The merge queue now checks each on top of main.")

    def _merging(self) -> Iterator[Scene]:
        coder, successor = self.coder, self.successor
        self.stage.merge()
        yield Scene(
            "Three land. One conflicts with the coupon field, and goes back to its author.",
            _line_with(CONFLICT, successor.prompt("Carry on."), alone=True),
        )
        successor.git("switch", "-q", "banner")
        successor.run("task", "claim", self.banner)
        yield Scene(
            "Checkout and the rename each pass alone, but fail together. So main did not move.",
            _line_with(FAILURE, coder.prompt("Carry on."), alone=True),
        )
        coder.run("task", "claim", self.checkout)
        successor.git("merge", "main", may_fail=True)
        successor.hand_in(self.banner, "Keep the field and the banner", shop.BANNER_AND_FIELD)
        coder.git("merge", "--no-edit", "main")
        coder.hand_in(self.checkout, "Follow the rename", shop.CHECKOUT_RENAMED)
        self._pass(self.banner, self.checkout)
        for player in (coder, successor):
            player.stop("It is mended.")
        merged = _line_with(ALL_MERGED, self.stage.merge())
        yield Scene(
            "Both are mended and land. Main passed the check at every step, and no commit is lost.",
            merged,
        )
        yield Scene(
            "That is aisquare: one memory and one board for all your agents. "
            "In your own repository, run `aisquare init --agent claude-code`."
        )

    def _pass(self, *tasks: str) -> None:
        for task in tasks:
            self.runner.run("task", "done", task)


def _line_with(words: str, told: str, *, alone: bool = False) -> str:
    """Return the line that holds the words or, with `alone`, just the sentence that they begin."""
    for line in told.splitlines():
        if words in line:
            sentence = line[line.index(words) :].partition(". ")[0]
            return f"{sentence}." if alone else line.strip().removeprefix("- ")
    message = f"The demo did not pass on “{words}”. `aisquare doctor` may say why."
    raise AisquareError("demo_failed", message)
