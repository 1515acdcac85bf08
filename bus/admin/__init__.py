"""The bus's admin pages. Every write calls a service, so each has its event."""

from bus.admin import distillates, relay, tasks, team, traces

__all__ = ["distillates", "relay", "tasks", "team", "traces"]
