"""Reports what an upgrade or an uninstall did, would do, or left to the user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from memory.cli.output import Output
from memory.core import text
from memory.core.errors import AisquareError
from memory.store import failures

DONE, PLANNED, LEFT, FAILED = "done", "planned", "left", "failed"
PAST = {
    "back up": "Backed up",
    "migrate": "Migrated",
    "refresh": "Refreshed",
    "restart": "Restarted",
    "stop": "Stopped",
    "disconnect": "Disconnected",
    "remove": "Removed",
    "delete": "Deleted",
}


@dataclass(frozen=True)
class ReportStep:
    subject: str
    status: str
    detail: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class StepReport:
    dry_run: bool
    on_step: Callable[[ReportStep], None] = lambda step: None
    steps: list[ReportStep] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        return any(step.status == FAILED for step in self.steps)

    def did(self, subject: str, verb: str, what: str) -> None:
        if self.dry_run:
            self._add(ReportStep(subject, PLANNED, f"Would {verb} {what}."))
        else:
            self._add(ReportStep(subject, DONE, f"{PAST[verb]} {what}."))

    def left(self, subject: str, why: str) -> None:
        self._add(ReportStep(subject, LEFT, why))

    def failed(self, subject: str, why: str) -> None:
        self._add(ReportStep(subject, FAILED, why))

    @contextmanager
    def attempt(self, subject: str) -> Iterator[None]:
        """Report an error in the block as a failed step, so that the other steps still run."""
        try:
            yield
        except (AisquareError, OSError) as problem:
            self.failed(subject, failures.explain(problem).message)

    def _add(self, step: ReportStep) -> None:
        self.steps.append(step)
        self.on_step(step)


def told_to(out: Output, *, dry_run: bool) -> StepReport:
    """Return a report that prints each step as it is taken."""

    def tell(step: ReportStep) -> None:
        if out.json:
            return
        if step.status == FAILED:
            out.warn(step.detail)
        elif step.status == PLANNED or not out.quiet:
            out.show(None, text.one_line(step.detail))
            out.caller.stdout.flush()

    return StepReport(dry_run, tell)
