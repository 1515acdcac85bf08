"""Stored marks must keep matching, or the next import takes an unchanged item for an edited one."""

import pytest

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import details
from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.importers.comparison import ImportCandidate
from memory.exchange.bundles import BundleFile
from memory.exchange.records import Record
from memory.models import Entry


@pytest.mark.parametrize(
    ("detail", "released"),
    [
        (None, "dc937b59"),
        (details.RuleDetail("git", ("*.py",)), "2715d512"),
        (details.ExportedRule(Record("x")), "00a7f9a4"),
        (details.LearnedDetail("git", (details.Feedback("s", True),)), "9ac9c30b"),
        (details.PageDetail("concept"), "1a9911b3"),
        (details.SkillDetail((BundleFile("SKILL.md", b"x"),)), "3e7a9458"),
    ],
)
def test_a_detail_has_the_mark_that_earlier_releases_stored(detail, released):
    candidate = ImportCandidate("source", ImportItem(Record("x"), detail=detail), Entry(), "key")
    assert candidate.marks[-provenance.MARK :] == released
