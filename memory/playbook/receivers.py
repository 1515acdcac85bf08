"""Erases purged words from the evidence that quotes them."""

from collections.abc import Callable
from typing import Any

from django.dispatch import receiver

from memory import signals
from memory.playbook.models import Evidence


@receiver(signals.quotes_erasing)
def erase_reasons(
    is_purged: Callable[[str], bool], session_id: str | None, scope: str, **kwargs: Any
) -> None:
    """Erase each reason that quotes a purged text. The verdicts stay."""
    evidence = Evidence.objects.exclude(reason="")
    if session_id is not None:
        evidence = evidence.filter(session_id=session_id)
    if scope:
        evidence = evidence.filter(entry__scope=scope)
    for pk, reason in list(evidence.values_list("pk", "reason")):
        if is_purged(reason):
            Evidence.objects.filter(pk=pk).update(reason="")
