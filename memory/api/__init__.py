"""The REST routes for entries and projects, and the base that every app's routes build on."""

from ninja import Router

from memory.api import entries, projects

router = Router()
router.add_router("", entries.router)
router.add_router("", projects.router)
