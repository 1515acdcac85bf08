"""Lists the formats that `import` reads, and detects which of them a path holds."""

from contextlib import suppress

from aisquare_site.transfer.importers.base import ImportRun, ImportSource
from aisquare_site.transfer.importers.sources import (
    aisquare_cli,
    braincontext,
    cass,
    context,
    instructions,
    memosq,
    squad,
    store,
)
from memory.core.errors import AisquareError

# A file goes to the first source that recognises it, so the most general come last.
SOURCES = (
    store.SOURCE,
    aisquare_cli.SOURCE,
    memosq.SOURCE,
    braincontext.SOURCE,
    squad.SOURCE,
    cass.SOURCE,
    instructions.SOURCE,
    context.SOURCE,
)
NAMES = [source.name for source in SOURCES]


def sources_for(run: ImportRun, name: str | None) -> list[ImportSource]:
    """Return the named source, or those that recognise the path. A folder may match several."""
    if not run.path.exists():
        message = f"{run.report.path} does not exist. Check the path."
        raise AisquareError("file_not_found", message, run.report.path)
    if name:
        return [SOURCES[NAMES.index(name)]]
    found, fault = [], "is in no format that is recognised."
    for source in SOURCES:
        try:
            with suppress(OSError):
                if source.recognises(run):
                    found.append(source)
        except AisquareError as problem:
            fault = f"was not recognised: {problem.message.replace(f'{run.path} ', 'it ', 1)}"
            if not run.path.is_dir():
                break
        if found and not run.path.is_dir():
            break
    if not found:
        raise refusal(run, fault)
    return found


def refusal(run: ImportRun, fault: str) -> AisquareError:
    known = "; ".join(f"{source.title} ({source.name})" for source in SOURCES)
    message = f"{run.report.path} {fault} Nothing was imported. `import` reads {known}."
    return AisquareError("invalid_file", message, run.report.path)
