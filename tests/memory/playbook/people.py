"""Actors and shorthands for the playbook's tests."""

from datetime import timedelta

from django.utils import timezone

from memory.access.actors import Actor, ActorKind
from memory.models import Entry
from memory.playbook import evidence

PERSON = Actor()


def agent(session="s1", role=""):
    return Actor(ActorKind.AGENT, "cli", "codex", session, role)


def days_ago(days):
    return timezone.now() - timedelta(days=days)


def observe(place, text, *sessions, age=0, **more):
    for session in sessions:
        when = days_ago(age)
        entry = evidence.observe(agent(session), place, text, session_id=session, when=when, **more)
    return fresh(entry)


def report(entry, helpful, *sessions, age=0, **more):
    for session in sessions:
        evidence.feedback(
            agent(session), entry, helpful=helpful, session_id=session, when=days_ago(age), **more
        )
    return fresh(entry)


def fresh(entry):
    return Entry.objects.get(pk=entry.pk)
