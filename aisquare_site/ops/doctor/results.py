"""The result of one of `doctor`'s checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

OK, WARN, FAIL = "ok", "warn", "fail"
REPAIRABLE = "Run `aisquare doctor --fix`."


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: str
    detail: str
    fix: str | None = None
    # What `doctor --fix` calls. It is set only if the repair can lose nothing, and returns a
    # sentence on what it did.
    repair: Callable[[], str] | None = None
    # What `doctor --fix` did before it looked again.
    repaired: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "repair"}
