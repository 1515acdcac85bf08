"""The signals by which the bus asks the apps above it. Send them with `memory.signals.ask`."""

from django.dispatch import Signal

# ctx, task, folder: a task was just claimed from that checkout. Answers are lines for its holder.
task_claimed = Signal()
# bus: the finished tasks that a running merge queue has yet to merge.
unmerged_requested = Signal()
# bus_id: the branches that its tasks are merged into.
targets_requested = Signal()
# session: a hook has just registered it. An answer is the ended session whose work it inherits.
session_starting = Signal()
# session: it is ending. With any answer, its claims wait for a successor.
successor_expected = Signal()
# session: the reasons why it may start no new task.
hold_requested = Signal()
# session: lines for its briefing, on where and how it is to work.
duties_requested = Signal()
# No arguments: the names of the agents that are connected on this machine.
connections_requested = Signal()
