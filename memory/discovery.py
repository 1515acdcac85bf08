"""Finds the modules that the installed apps provide under a conventional name."""

from importlib import import_module
from types import ModuleType
from typing import Any

from django.apps import AppConfig, apps
from django.utils.module_loading import module_has_submodule

# Other packages' apps use the same names for other things, as in `django.contrib.auth.urls`.
OUR_PACKAGES = ("aisquare_site", "bus", "memory", "snapshots")


def our_apps() -> list[AppConfig]:
    """Return this project's installed apps, in the order of INSTALLED_APPS."""
    return [app for app in apps.get_app_configs() if app.name.partition(".")[0] in OUR_PACKAGES]


def modules(name: str) -> list[ModuleType]:
    """Import and return `<app>.<name>` for each of our apps that has such a module.

    They are returned in the order of INSTALLED_APPS, but imported from the last to the first, so
    that what an app registers comes after what the apps below it register.
    """
    found = [app for app in our_apps() if module_has_submodule(app.module, name)]
    return [import_module(f"{app.name}.{name}") for app in reversed(found)][::-1]


def serialize(value: Any) -> Any:
    """Return the JSON form of a result object or of a row.

    A result has a method `as_json`. A row goes to the function in its app's `serializers` that
    is named after its model, as `memory.serializers.entry` is after Entry.
    """
    if hasattr(value, "as_json"):
        return value.as_json()
    options = value._meta
    return getattr(import_module(f"{options.app_config.name}.serializers"), options.model_name)(
        value
    )
