"""Signs a teammate's words, so that they never read as those of this home's user."""

from django.contrib.auth import get_user_model

from memory.access.actors import Actor
from memory.access.viewers import HOST_ID

USER = Actor().name
VIA = " via "
AUTHOR_CHARS = 255


def teammate_of(actor: Actor) -> str:
    """Return the name of the actor's user, or an empty string for the store's own user."""
    if actor.user_id == HOST_ID:
        return ""
    return actor.user_name or get_user_model().objects.get(pk=actor.user_id).username


def signed(author: str, teammate: str) -> str:
    """Add a teammate to an author: `user` becomes `ana`, and `codex` becomes `codex via ana`."""
    if not teammate or author in (USER, teammate):
        return teammate or author
    if author.endswith(f"~{teammate}"):
        return author
    ending = VIA + teammate
    return author[: AUTHOR_CHARS - len(ending)] + ending


def unsigned(author: str, teammate: str) -> str:
    """Undo `signed`, giving the author as the teammate's own machine has it."""
    if not teammate:
        return author
    return USER if author == teammate else author.removesuffix(VIA + teammate)
