"""How a teammate's words are signed, so that they never read as those of this home's user."""

from django.contrib.auth import get_user_model

from memory.access.actors import Actor
from memory.access.viewers import HOST_ID

USER = Actor().name
VIA = " via "
AUTHOR_CHARS = 255


def teammate_of(actor: Actor) -> str:
    if actor.user_id == HOST_ID:
        return ""
    return actor.user_name or get_user_model().objects.get(pk=actor.user_id).username


def signed(author: str, teammate: str) -> str:
    """`user` becomes `ana`, and `codex` becomes `codex via ana`."""
    if not teammate or author in (USER, teammate):
        return teammate or author
    if author.endswith(f"~{teammate}"):
        return author
    ending = VIA + teammate
    return author[: AUTHOR_CHARS - len(ending)] + ending


def unsigned(author: str, teammate: str) -> str:
    """As the teammate's own machine has it."""
    if not teammate:
        return author
    return USER if author == teammate else author.removesuffix(VIA + teammate)
