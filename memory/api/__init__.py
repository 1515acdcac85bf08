"""REST routes for entries and projects, and what the routes of every app share."""

from ninja import Router

from memory.api import entries, projects

router = Router()
router.add_router("", entries.router)
router.add_router("", projects.router)
