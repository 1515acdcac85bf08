from django.apps import AppConfig


class BusConfig(AppConfig):
    name = "bus"
    verbose_name = "Team bus"

    def ready(self) -> None:
        from bus.remote import receivers  # noqa: F401
