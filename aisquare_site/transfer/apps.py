"""Configures the app for import, export, connectors and backups."""

from django.apps import AppConfig


class TransferConfig(AppConfig):
    name = "aisquare_site.transfer"
    verbose_name = "Import and export"

    def ready(self) -> None:
        from aisquare_site.transfer import receivers  # noqa: F401
