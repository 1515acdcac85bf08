"""REST routes for sessions, tasks, notes and events."""

from ninja import Router

from bus.api import events, relay, sessions, tasks

router = Router()
router.add_router("", sessions.router)
router.add_router("", tasks.router)
router.add_router("", events.router)
router.add_router("", relay.router)
