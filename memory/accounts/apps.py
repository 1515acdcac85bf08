"""The configuration of the accounts app."""

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "memory.accounts"

    def ready(self) -> None:
        from memory.accounts import receivers  # noqa: F401
