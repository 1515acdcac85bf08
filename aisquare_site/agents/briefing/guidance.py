"""The lines of a briefing that tell an agent how to save, search and correct memory."""

from memory.access.actors import Actor, ActorKind
from memory.core import text

FOR_SHELL = """\
Before redoing work or deciding what may be settled, search: `aisquare recall "question"`.
Keep a lasting fact, decision or trap that the code does not show: \
`aisquare remember "…" --why "…"`.
If the user states a fact, or a rule meant beyond this task, add `--quote "their exact words"` \
to `remember` or `aisquare rule add "…"`, and it counts as theirs.
To correct an entry, save the new one with `--supersedes ID`. \
To end one: `aisquare context remove ID`. For the user's own, add `--quote`."""
FOR_TOOLS = """\
Before redoing work or deciding what may be settled, search with recall.
Keep a lasting fact, decision or trap that the code does not show with entry_create.
If the user states a fact, or a rule (kind=rule) meant beyond this task, \
pass their exact words as quote, and it counts as theirs.
To correct an entry, save the new one with supersedes. \
To end one: entry_delete. For the user's own, pass quote."""
BRIEF = 'Keep a lasting fact with `aisquare remember "…"`. See `aisquare quickstart`.'
# A small budget is better spent on memory itself.
LARGEST_SHARE = 0.2


def for_actor(actor: Actor, budget: int) -> str:
    """Return the guidance for a shell or MCP tools, or one line if the budget is small."""
    whole = FOR_TOOLS if actor.kind == ActorKind.REMOTE else FOR_SHELL
    return whole if text.size(whole) <= budget * LARGEST_SHARE else BRIEF
