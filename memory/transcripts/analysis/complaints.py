"""Rewrites a complaint such as "you keep adding X" as an order such as "stop adding X"."""

import re

from memory.language.verbs import KNOWN, opens_order

# Any of these objects to the agent's work, whether or not an order can be made of it.
BLAME = re.compile(
    r"why (?:are|did|do|would|didn'?t) you |you(?:'re| are) (?:still |not )?using "
    r"|you (?:keep|just|ran|used|broke|missed|forgot|skipped|didn'?t|did not|shouldn'?t) "
    r"|\S+ is (?:the )?wrong\b|that'?s (?:the wrong|too|not (?:how|what|where)) |i meant ",
    re.IGNORECASE,
)
_LEFT_OUT = re.compile(r"you (?:still )?(?:didn'?t|did not|forgot to) (\w+)( .+)", re.IGNORECASE)
_MISSED = re.compile(r"you (?:missed|forgot|skipped) (the .+|an? .+)", re.IGNORECASE)
_DONE = re.compile(r"you should(?:n'?t| not) (?:have|be) (\w+)( .+)", re.IGNORECASE)
_HABIT = re.compile(r"you keep (\w+ing .+)", re.IGNORECASE)
# Leaving these out is failing at the task, and no way of working.
_TASKS = frozenset("fix answer finish do change read make implement try look get".split())  # noqa: SIM905


def as_order(clause: str) -> str:
    """Return the order that a complaint implies, or "" if it implies none."""
    if left_out := _LEFT_OUT.fullmatch(clause):
        order = left_out[1] + left_out[2]
        is_a_step = left_out[1].lower() not in _TASKS and opens_order(order.lower())
        return f"remember to {order}" if is_a_step else ""
    if missed := _MISSED.fullmatch(clause):
        return "" if re.search(r"point|one|part|step|spot", missed[1]) else f"remember {missed[1]}"
    if (done := _DONE.fullmatch(clause)) and (verb := _infinitive(done[1].lower())):
        return f"don't {verb}{done[2]}"
    return f"stop {habit[1]}" if (habit := _HABIT.fullmatch(clause)) else ""


def _infinitive(verb: str) -> str:
    root = re.sub(r"(?:ed|ing)$", "", verb)
    forms = (root, f"{root}e", root[:-1], f"{root[:-1]}y")
    return next((form for form in forms if form in KNOWN), "")
