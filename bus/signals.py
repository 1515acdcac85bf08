"""The signals by which the bus asks the apps above it. Send them with `memory.signals.ask`."""

from django.dispatch import Signal

# ctx, task, folder: a task was just claimed from that checkout. Answers are lines for its holder.
task_claimed = Signal()
# bus: the finished tasks that a running merge queue has yet to merge.
unmerged_requested = Signal()
