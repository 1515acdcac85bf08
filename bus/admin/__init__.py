"""The admin's pages for the bus. Every write is a service's, so each has its event."""

from bus.admin import distillates, relay, tasks, team, traces

__all__ = ["distillates", "relay", "tasks", "team", "traces"]
