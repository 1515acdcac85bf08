"""Configures the app that holds users, projects, entries and prompts."""

from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "memory"
