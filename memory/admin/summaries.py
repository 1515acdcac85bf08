"""Shows an entry to a person who is to approve, merge or settle it: whole, and with its effect."""

from django.template.loader import render_to_string

from memory import kinds
from memory.admin import cells
from memory.core import limits
from memory.entries import effects, overruled
from memory.models import Entry


def relations(prefix: str = "") -> list[str]:
    """Return what `whole` reads beside an entry, for a list to prefetch."""
    names = ["project", *(name for kind in kinds.registered() for name in kind.related)]
    return [prefix + name for name in names]


def whole(entry: Entry) -> str:
    """Return all of an entry's words, its pool and its effect.

    Only a wiki page can be so long that its end is behind a link.
    """
    rest = len(entry.text) - limits.TEXT_CHARS
    context = {
        "entry": entry,
        "text": entry.text[: limits.TEXT_CHARS],
        "rest": cells.link(entry, f"Read the other {rest:,} characters") if rest > 0 else "",
        "lost": overruled.lost_version(entry),
        "effect": effect(entry),
    }
    return render_to_string("admin/memory/summary.html", context)


def effect(entry: Entry) -> str:
    context = {"pool": effects.pool(entry), "effects": effects.of(entry)}
    return render_to_string("admin/memory/effect.html", context)
