import re

from tests.memory.admin.desk import url
from tests.memory.playbook.people import observe, report


def test_a_rules_page_shows_its_evidence_and_plots_its_confidence(desk):
    rule = observe(desk.place, "Cache tokens", "a", "b", age=90, quote="<b>so slow</b>")
    page = desk.get(url(report(rule, False, "c", reason="Stale logins")))
    assert "<b>so slow</b>" in page.text and "<b>" not in page.html and "Stale logins" in page.text
    assert "-3.00" in page.text
    heights = [
        float(y) for y in re.findall(r'<circle cx="[\d.]+" cy="([\d.]+)" r="4" class', page.html)
    ]
    assert len(heights) == 3 and heights[0] > heights[1]
    assert "confidence" not in desk.get(url(desk.remember("A note"))).text.lower()
