from memory.models import Entry
from tests.memory.admin.desk import url


def test_the_queue_lists_what_is_stale_and_verifies_it_in_bulk(desk):
    file = desk.world.repo / "<b>.py"
    file.write_text("x = 1\n")
    entries = [desk.remember(f"Fact {number}", files=[file.name]) for number in (1, 2)]
    assert desk.get(url(Entry), review="waiting").rows == []
    file.write_text("x = 2\n")
    for page in (desk.get(url(Entry)), desk.get(url(entries[0]))):
        assert "Stale: <b>.py has changed" in page.text and "<b>" not in page.html
    assert len(desk.get(url(Entry), review="waiting").rows) == 2
    assert "Verified: 2 entries" in desk.act("verify", *entries).text
    assert desk.get(url(Entry), review="stale").rows == []
