"""Makes the slugs that name pages and exported files."""

import unicodedata

from memory.core import text

SLUG_CHARS = 80


def slug_of(title: str) -> str:
    """Return a slug. Unlike Django's `slugify`, it keeps the vowel signs of scripts like Hindi."""
    kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in text.folded(title))
    return "-".join("".join(kept).split())[:SLUG_CHARS].strip("-") or "page"
