"""Makes a call take effect exactly once.

The resident commits a call's writes together with a `Receipt` that holds its output. A caller that
got no reply runs the call itself, and rolls back if it finds that receipt.
"""

import io
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from memory.core import caller
from memory.models import Receipt
from memory.store import failures
from memory.store.transactions import commit_at_end, lock, writing

KEPT_FOR = timedelta(minutes=10)
# As long as a browser keeps the form's draft.
FORMS_KEPT_FOR = timedelta(days=7)


def save(call_id: str, exit_code: int, stdout: str, stderr: str) -> None:
    """Store the call's output, in the transaction that holds its writes."""
    lock(call_id)
    Receipt(call_id, exit_code=exit_code, stdout=stdout, stderr=stderr).save(force_insert=True)


def run_unless_done(call_id: str, run: Callable[[], int]) -> int:
    """Run a call that the resident left unanswered, and undo it if the resident did it too.

    The receipt is looked for last, under the call's lock if it wrote. By then the resident
    has either committed, or will see that its caller has gone and roll back.
    """
    who, stdout, stderr = caller.current(), io.StringIO(), io.StringIO()
    trial = replace(who, stdout=stdout, stderr=stderr, on_trial=True)
    try:
        with caller.serving(trial), commit_at_end():
            answer = Receipt(exit_code=run(), stdout=stdout.getvalue(), stderr=stderr.getvalue())
            lock(call_id)
            earlier = _find(call_id)
            if earlier and connection.in_atomic_block:
                transaction.set_rollback(True)
    except (caller.NeedsOwnProcess, *failures.STORE_ERRORS):
        # The trial was rolled back, so run the call normally: one that waits must not hold the
        # write lock, and a failed commit needs the command's own error message.
        if not (earlier := _find(call_id)):
            who.stdin = trial.stdin
            return run()
    answer = earlier or answer
    who.stdout.write(answer.stdout)
    who.stderr.write(answer.stderr)
    return answer.exit_code


def _find(call_id: str) -> Receipt | None:
    try:
        return Receipt.objects.filter(pk=call_id).first()
    except failures.STORE_ERRORS:
        return None


def prune() -> None:
    """Delete receipts that are too old for any retry to need."""
    now = timezone.now()
    old = Receipt.objects.filter(created_at__lt=now - KEPT_FOR).exclude(
        pk__startswith=Receipt.OF_FORM, created_at__gt=now - FORMS_KEPT_FOR
    )
    if old.exists():
        with writing():
            old.delete()
