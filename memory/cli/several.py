"""Lets a verb that is written for one id take several."""

import io
from argparse import Namespace
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

from memory.cli.arguments import Arg, UsageError
from memory.cli.output import Output
from memory.core import intake, limits, text
from memory.core.errors import AisquareError
from memory.store import failures

# These options describe one record, and so go with one id only.
FOR_ONE = ("text", "title", "revision", "commit")
# The resident commits a command's writes together, and hooks would wait for a longer list.
MAX_IN_RESIDENT = 50
ERRORS_NAMED = 5

Finder = Callable[[Namespace, str], object]


class Several(Arg):
    """A positional argument for which the verb runs once with each value.

    `find` returns the record that a value names, or raises. It is None where only a server knows.
    With `headed`, each value is printed above its output.
    """

    def __init__(
        self, dest: str, find: Finder | None, *, headed: bool = False, **options: Any
    ) -> None:
        super().__init__(dest, nargs="+", **options)
        self.dest, self.find, self.headed = dest, find, headed

    def to_read(self) -> "Several":
        """Return the same argument for a verb whose output may not say what it is about."""
        headed = copy(self)
        headed.headed = True
        return headed

    def run(self, out: Output, args: Namespace, verb: Callable[[Namespace], int | None]) -> int:
        """Run the verb for each value, and return the exit code.

        One value gives the verb's own output. With more, all are looked up before any is used, and
        under --json the verb's answers and errors come as one array.
        """
        refs: list[str] = getattr(args, self.dest)

        def run_one(ref: str) -> int:
            return verb(Namespace(**vars(args) | {self.dest: ref})) or 0

        if len(refs) == 1:
            return run_one(refs[0])
        for name in FOR_ONE:
            if getattr(args, name, None) is not None:
                raise UsageError(f"--{name} is for one {self.options['metavar']}. Give only one.")
        if len(refs) > MAX_IN_RESIDENT:
            out.caller.require_own_process()
        return self._run_each(out, self._distinct(args, refs), run_one)

    def _distinct(self, args: Namespace, refs: list[str]) -> list[str]:
        """Return one value for each record named. Raise if any value names none."""
        found: dict[object, str] = {}
        unknown: list[AisquareError] = []
        for ref in dict.fromkeys(refs):
            try:
                found.setdefault(self.find(args, ref) if self.find else ref, ref)
            except AisquareError as problem:
                if problem.code not in ("not_found", "ambiguous_id"):
                    raise
                unknown.append(problem)
        if unknown:
            said = [problem.message for problem in unknown[:ERRORS_NAMED]]
            if more := len(unknown) - len(said):
                said.append(f"So it is with {more:,} more.")
            said.append("Nothing was done.")
            raise AisquareError(unknown[0].code, " ".join(said), unknown[0].ref)
        return list(found.values())

    def _run_each(self, out: Output, refs: list[str], run_one: Callable[[str], int]) -> int:
        who, answers, failed = out.caller, io.StringIO(), []
        if out.json:
            out.caller = replace(who, stdout=answers)
        try:
            for number, ref in enumerate(refs):
                if self.headed and not out.json:
                    out.show(None, ("\n" if number else "") + f"==> {_shown(ref)} <==")
                if _fails(out, ref, run_one):
                    failed.append(_shown(ref))
        finally:
            out.caller = who
        if out.json:
            who.stdout.write(f"[{', '.join(answers.getvalue().splitlines())}]\n")
        elif 0 < len(failed) < len(refs):
            done = f"{len(refs) - len(failed):,} of {len(refs):,}"
            out.warn(f"Done for {done}, and not for {', '.join(failed)}.")
        return int(bool(failed))


def _fails(out: Output, ref: str, run_one: Callable[[str], int]) -> bool:
    """Run the verb for one value, and report a refusal under that value."""
    try:
        return bool(run_one(ref))
    except UsageError:
        raise
    except failures.REFUSALS as problem:
        error = failures.explain(problem)
        if error.code.startswith("store_"):
            out.caller.require_own_process()
        out.fail(AisquareError(error.code, f"{_shown(ref)}: {error.message}", _shown(ref)))
        return True


def _shown(ref: str) -> str:
    """Return a value as it may be repeated. A key may have been pasted in place of its id."""
    return text.one_line(intake.excerpt(ref, limits.TITLE_CHARS))
