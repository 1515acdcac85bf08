"""Configures the fleet app, and connects its signal receivers."""

from django.apps import AppConfig


class FleetConfig(AppConfig):
    name = "bus.fleet"

    def ready(self) -> None:
        from bus.fleet import receivers  # noqa: F401
        from bus.fleet.review import receivers as review_receivers  # noqa: F401
