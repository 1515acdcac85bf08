"""Configures the fleet app."""

from django.apps import AppConfig


class FleetConfig(AppConfig):
    name = "bus.fleet"
