"""Builds the addresses of the Memory page's views, which all name their project."""

from urllib.parse import urlencode

from django.urls import reverse

from memory.projects.scope import Scope


def to(here: Scope, view: str, *parts: object, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    path = reverse(f"dashboard:{view}", args=parts)
    return f"{path}?{urlencode({'project': here.place.project.pk} | given)}"


def session(here: Scope, ref: str) -> str:
    return to(here, "session", ref)


def turn(here: Scope, ref: str, number: int) -> str:
    """Return the address of the page of a session's turns that has this one."""
    return f"{to(here, 'session', ref, turn=number)}#turn-{number}"
