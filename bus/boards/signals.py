"""The signals by which the boards ask the apps above them. Send them with `memory.signals.ask`."""

from django.dispatch import Signal

# bus: a (key, MergeLabel) for each task that is done but not merged.
merge_labels_requested = Signal()
# task: a sentence that says where it was merged, if it was.
merge_outcome_requested = Signal()
