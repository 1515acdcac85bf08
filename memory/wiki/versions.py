"""What counts as a change to a page, for the wiki's forms."""

from typing import Any

from memory.web import versions
from memory.wiki.models import Page


@versions.state.register
def _of_page(page: Page) -> dict[str, Any]:
    return versions.state(page.entry) | {"type": page.type, "aliases": page.aliases}
