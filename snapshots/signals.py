"""The questions that this app asks of the site, which knows the agents' clients and the bus.

Ask them with `memory.signals.ask`. The comment above a signal names its keyword arguments.
"""

from django.dispatch import Signal

# top: for each client, the ignore-file lines for what its settings keep from its model.
denied_files_requested = Signal()
# session_id: the title and detail of each task that this session has claimed, foremost first.
held_tasks_requested = Signal()
