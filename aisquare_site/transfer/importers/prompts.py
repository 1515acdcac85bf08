"""Imports the prompts of another store."""

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import report
from aisquare_site.transfer.importers.base import ImportRun
from aisquare_site.transfer.models import Provenance
from memory.models import Prompt
from memory.projects import places


class PromptImporter:
    def __init__(self, source: str) -> None:
        self.source = source
        # Each is redacted, and has an id.
        self.prompts: dict[str, tuple[places.Place, Prompt]] = {}

    def apply(self, run: ImportRun) -> None:
        known = provenance.known(map(provenance.key_of, self.prompts))
        here = {
            row.uid for row in provenance.among(Prompt.objects.only("uid"), "uid", self.prompts)
        }
        new = []
        for uid, (place, prompt) in self.prompts.items():
            reason = ""
            if uid in here:
                reason = report.UNCHANGED
            elif provenance.key_of(uid) in known:
                reason = report.PURGED_HERE
            elif not run.actor.is_person:
                reason = "only a person can import what the user typed"
            else:
                prompt.project_id = places.register(place).pk
                new.append(prompt)
            action = report.SKIPPED if reason else report.CREATED
            run.report.add(action, "prompt", prompt.text, uid, reason)
        Prompt.objects.bulk_create(new)
        whence = {"source": self.source, "path": run.report.path}
        provenance.save(
            [Provenance(key=provenance.key_of(p.uid), uid=p.uid, **whence) for p in new]
        )
