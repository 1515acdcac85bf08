"""Runs `context purge`: asks its questions, and reports what was erased and what remains."""

from memory.cli.output import Output
from memory.core import ids, text
from memory.entries import purges
from memory.projects import scope


def run(out: Output, refs: list[str], *, with_copies: bool, yes: bool) -> int:
    actor, rows = scope.resolve().actor, list(dict.fromkeys(map(purges.find, refs)))
    actor.require_person("purge")
    asks = out.can_ask and not yes
    if asks and not out.ask(f"Erase {', '.join(map(str, rows))} for good?"):
        out.hint("Nothing was erased.")
        return 1
    offered = purges.erasable_copies(actor, rows)
    if asks and offered:
        listed = (f"  {copy}: {copy.excerpt}\n" for copy in offered)
        out.caller.stderr.write(f"These say the same, or were merged with it:\n{''.join(listed)}")
        with_copies = out.ask("Erase them too?")
    taken, declined = (offered, []) if with_copies else ([], offered)
    results = purges.purge(actor, rows, taken)
    copies = list(dict.fromkeys(copy for result in results for copy in result.copies))
    erased = [*(row.uid for row in rows), *map(str, taken)]
    left = purges.still_stored(declined)
    erasable = [copy.row.uid for copy in left]
    # A merge or a retelling may have left no phrase for the search to find.
    copies += [str(copy) for copy in left if not any(copy.row.uid in name for name in copies)]
    out.confirm(
        {"purged": rows[0].uid, "erased": erased, "copies": copies, "erasable": erasable},
        f"Erased {', '.join(erased)}.",
    )
    for copy in copies:
        out.warn(f"A copy remains in {copy}.")
    if erasable:
        command = f"aisquare context purge {' '.join(map(ids.short, erasable))} --with-copies"
        out.warn(f"{text.count(len(erasable), 'record')} can be erased too, whole: `{command}`")
    out.hint(purges.SEARCH_CAVEAT)
    return 0
