"""The wiki's REST routes."""

from ninja import Router

from memory.wiki.api import links, pages

router = Router()
router.add_router("", pages.router)
router.add_router("", links.router)
