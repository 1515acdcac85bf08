"""Recognises reports that teach nothing, such as "Done, tests pass"."""

import re

from memory.models import Entry
from memory.models.entries import Outcome
from memory.search import terms

# A turn's closing words or a task's remark need this many words of their own to be advice.
LEAST_IN_REPORT = 4
CHARS_READ = 1_000
_TASK_LEADS = ("Done: ", "Sent to review: ", "Released: ", "Dropped: ")
_FILE = re.compile(r"(?<!\S)`?(?:[\w.-]*/[\w./-]+|[\w-]+\.[A-Za-z]\w{0,4})`?[.,;:]?(?!\S)")
_ROUTINE = frozenset(
    """add added again ahead already bit build change changed changes check checked checks clean
    cleaned cleanup code commit committed complete completed done edit edited everything expected
    file files fine finish finished fix fixed format formatted good green implement implemented
    know let lgtm lint little locally look looks made merged minor move moved need needed now ok
    okay pass passed passes passing pushed ran ready refactor refactored remove removed rename
    renamed requested review run small still successfully suite task test tested tests thanks tidied
    tidy tweak tweaked typo up update updated verified work worked working works wrote
    """.split()  # noqa: SIM905
)


def is_filler(entry: Entry) -> bool:
    """Return whether an entry only says that work was done. A failure or a reason never does."""
    if entry.why or entry.outcome in (Outcome.FAILED, Outcome.PARTIAL) or "lesson" in entry.tags:
        return False
    said = entry.words
    # A task's events read "Done: its title — the remark", and only the remark can teach.
    is_of_task = bool(entry.event_uid and entry.task_uid) and said.startswith(_TASK_LEADS)
    if is_of_task:
        said = said.partition(" — ")[2]
    words = set(terms.words(_FILE.sub(" ", said[:CHARS_READ]))) - terms.STOP_WORDS - _ROUTINE
    own = sum(not word.isdigit() for word in words)
    return own < (LEAST_IN_REPORT if is_of_task or entry.is_automatic else 1)
