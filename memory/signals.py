"""The signals by which entries and projects reach the apps that are built on them.

Each app connects its receivers in `AppConfig.ready()`. No receiver may rely on another having run
before it. The comment above a signal names its keyword arguments.
"""

from typing import Any

from django.dispatch import Signal

# Saving. All are sent inside the transaction. `memory.entries.storage` gives their order.

# writes, stack: the rows are about to be saved. A receiver may still change them, and may put work
# that needs their primary keys on `stack`, an ExitStack that closes once they are saved.
entries_saving = Signal()
# actor, writes, action, created: the rows and their revisions are saved, but not yet indexed.
entries_saved = Signal()
# No arguments: entries were purged, or data that belongs to them changed without a revision.
entries_touched = Signal()
# entry: the user has said the words of this entry again.
entry_repeated = Signal()
# No arguments: the search index is being built again, and so should any that an app keeps.
indexes_rebuilding = Signal()

# Showing.

# entries, place, hurried: entries that are tied to code are about to be shown.
entries_showing = Signal()
# No arguments: entries are about to be filtered by whether they are stale.
review_opening = Signal()

# Erasing. Receivers of the two `_purging` signals may return the names of copies that will remain.

# actor: the store is about to be searched for copies of what is to be purged.
copies_searching = Signal()
# row, texts: an entry, a prompt or another record is about to be purged, with every copy of it.
record_purging = Signal()
# entry: an entry is about to be deleted for good, by a purge or by housekeeping.
entry_purging = Signal()
# entries: these are about to be deleted from this machine only.
entries_expiring = Signal()
# is_purged, session_id, scope: every stored quote for which `is_purged` is true must be erased.
quotes_erasing = Signal()

# Projects and prompts.

# project, old_root, new_root: a project's folder has moved.
project_moved = Signal()
# left, target, takes_all: a checkout has joined `target`, with all that `left` has if `takes_all`.
project_joined = Signal()
# session_id, text: a prompt was typed while capture was off.
prompt_withheld = Signal()

# Questions, for `ask`. Each receiver returns a list.

# acting_as: the Scope of the session that runs this command, or of the one that `--as` names.
session_scope_requested = Signal()
# entry: its open conflicts with other entries.
conflicts_requested = Signal()
# actor, entry: True if this agent may remove the entry although it is the user's word.
undo_requested = Signal()
# entry, label: what its readers must be told of those conflicts, each starting with `label`.
conflict_marks_requested = Signal()
# project_id: Q objects for the entries that this project's lists and searches leave out.
hidden_entries_requested = Signal()
# project_id: the capabilities that the project's server does not give this home's user.
missing_capabilities_requested = Signal()
# old, new: messages that say why a server would refuse this change to an entry.
refusals_requested = Signal()
# entry: the addresses of the servers that hold it.
servers_requested = Signal()
# project: querysets, any row of which shows that a team shares the project.
team_rows_requested = Signal()
# No arguments: a `memory.entries.copies.Eraser` for each further model that can be purged.
erasers_requested = Signal()
# before: querysets of the records of sessions that ended before this time.
old_sessions_requested = Signal()
# actor, place, title, detail: the skills that fit a task, each a `bus.tasks.guidance.FittingSkill`.
skills_requested = Signal()
# title, detail, pools: the sessions and agents that earned a skill that fits a task. Each pool is
# a user's id and a project's id.
skill_earners_requested = Signal()
# top: the guides that are installed in this checkout, each with `name`, `folder` and `refresh()`.
guides_requested = Signal()


def ask(signal: Signal, **arguments: Any) -> list[Any]:
    """Send a signal, and return the items of all its receivers' answers in one list."""
    return [item for _, answer in signal.send(None, **arguments) for item in answer or ()]
