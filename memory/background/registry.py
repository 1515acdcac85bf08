"""Finds the `jobs.py` of each installed app, and asks it what work is due."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from django.apps import apps
from django.utils.module_loading import module_has_submodule

from memory.background import Job


def module_names() -> list[str]:
    """Return the apps' jobs modules, lower apps first, since others build on their work."""
    configs = reversed(list(apps.get_app_configs()))
    return [f"{app.name}.jobs" for app in configs if module_has_submodule(app.module, "jobs")]


def due() -> Iterator[Job]:
    """Yield every app's due jobs.

    If asking an app fails, asking it again becomes a job. The failure then shows in `doctor` and
    the admin, and the other apps go on.
    """
    for name in module_names():
        try:
            yield from import_module(name).due()
        except Exception:
            yield Job(ask_again, (name,))


def ask_again(module_name: str) -> int:
    """Return how many jobs one app has due."""
    return len(list(import_module(module_name).due()))


def is_held_up() -> bool:
    """Return whether any app has failed work that will soon be due again."""
    return any(module.is_held_up() for module in _defining("is_held_up"))


def renamed() -> dict[str, Callable[..., object]]:
    """Return the jobs' functions by the dotted paths under which earlier releases queued them."""
    return {old: new for module in _defining("RENAMED") for old, new in module.RENAMED.items()}


def _defining(attribute: str) -> Iterator[ModuleType]:
    for name in module_names():
        # `due` reports a module that cannot be imported.
        with suppress(Exception):
            if hasattr(module := import_module(name), attribute):
                yield module
