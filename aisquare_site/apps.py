"""Configures the site as an app, which holds the commands that need every other app."""

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "aisquare_site"

    def ready(self) -> None:
        from aisquare_site import receivers  # noqa: F401
