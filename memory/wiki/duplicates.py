"""Refuses a name that another page already has, since the new page would take its links."""

from memory.access import viewers
from memory.core.errors import AisquareError
from memory.models import Status
from memory.wiki import names
from memory.wiki.models import Link, Page


def check(page: Page) -> None:
    """Raise if the page gains a name that is taken.

    A page gains names when it is created, renamed, moved to another pool or restored.
    """
    entry = page.entry
    if entry.status != Status.ACTIVE:
        return
    stored = Page.objects.only(*names.NAMING).filter(pk=page.pk).first() if page.pk else None
    had = [stored.title, *stored.aliases] if stored else []
    stays = bool(stored and stored.live and stored.scope == entry.scope)
    gained = [name for name in (entry.title, *page.aliases) if not (stays and name in had)]
    # Look only at what the viewer may see, so that the error reveals no private page.
    with viewers.viewing(viewers.current()):
        for name in gained:
            for other in _called(name, entry.scope):
                # A vault may have one name in several folders.
                were_apart = name in had and page.path and other.path not in ("", page.path)
                if other.pk != page.pk and not were_apart:
                    raise _taken(name, other, is_new=stored is None)
            if stored and name not in had:
                _check_links(page, name)


def _called(name: str, scope: str) -> list[Page]:
    """Return the pool's active pages that have this title or alias."""
    return [
        page
        for by, page in names.NameResolver([names.key_of(name)], [scope]).holders(name)
        if page.live and by in (names.TITLE, names.ALIAS)
    ]


def _check_links(page: Page, name: str) -> None:
    """Raise if links by this name already lead to another page.

    They may reach it by its slug or its file, or in the user pool.
    """
    links = Link.objects.filter(key=names.key_of(name), written=True, target__live=True)
    links = links.filter(origin__scope=page.entry.scope, origin__live=True).exclude(target=page)
    for link in links.select_related("target"):
        if link.target and names.is_link_to(name, link.name):
            raise _taken(name, link.target, is_new=False)


def _taken(name: str, other: Page, *, is_new: bool) -> AisquareError:
    edit = f"`aisquare wiki edit {other.slug}"
    if names.heading_after(other.title, name) != "":
        message = (
            f"The page {other.title!r} also answers to {name!r}. "
            f"Choose another name, or change its aliases with {edit} --alias NAME`."
        )
    elif is_new:
        message = (
            f"There is a page called {other.title!r}. "
            f"Change it with {edit}`, or choose another title."
        )
    else:
        message = (
            f"There is a page called {other.title!r}. "
            f"Rename it first with `aisquare wiki rename {other.slug} TITLE`, or remove it."
        )
    return AisquareError("invalid_state", message, other.slug)
