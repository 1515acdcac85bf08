from django.contrib.auth import get_user_model

from memory.accounts import keys
from tests.aisquare_site.server.api.calling import without


def test_an_entry_is_saved_attributed_and_reads_as_the_command_shows_it(api):
    saved = api.named("ci").add("entries", text="Prices are cents", tags=["money"], title="Units")
    assert saved["created"] and saved["needs_review"]
    assert (saved["author_kind"], saved["session_id"], saved["source"]) == (
        "remote",
        "api:ci",
        "api",
    )
    shown = api.world.json("context", "show", saved["id"])
    assert without(saved, "created") == shown == api.get(f"entries/{saved['id'][-8:]}")
    assert api.get("entries") == {"items": [shown], "count": 1}


def test_searches_and_reads_count_as_lookups_and_lists_do_not(api):
    key = api.add("entries", text="Prices are cents")["id"]
    for path, query in [("entries", ""), ("entries", "cents"), ("recall", "cents")]:
        api.get(path, q=query)
    api.get(f"entries/{key}")
    used = api.world.json("why", "--usage")
    assert [(one["id"], one["times"]) for one in used["looked_up"]] == [(key, 3)]


def test_the_same_text_again_is_the_same_entry(api):
    first = api.add("entries", text="Use pnpm")
    again = api.post("entries", {"text": "Use  pnpm"})
    assert (again["id"], again["created"]) == (first["id"], False)


def test_lists_are_filtered_ordered_and_paged(api):
    api.add("entries", text="a", tags=["ci", "slow"], files=["src/a.py"])
    api.add("entries", text="b", tags=["ci"], kind="decision")
    api.named("bot").add("entries", text="c", pool="user")

    def texts(**query):
        return "".join(api.column("entries", "text", **query))

    assert (texts(), texts(order="newest"), texts(limit=1, offset=1)) == ("abc", "cba", "b")
    assert (texts(tag="ci"), texts(tag=["ci", "slow"]), texts(kind="decision")) == ("ab", "a", "b")
    assert (texts(pool="user"), texts(author="bot"), texts(file="src/a.py")) == ("c", "c", "a")
    assert texts(pinned="true") == texts(status="deleted") == ""
    assert api.get("entries", limit=1)["count"] == 3
    assert api.error("GET", "entries", limit=1001) == (422, "invalid_value")


def test_a_question_is_searched_as_words_within_the_filters(api):
    api.add("entries", text="We deploy with fly on Fridays", tags=["ops"])
    api.add("entries", text="Never deploy by hand")
    api.add("entries", text="Prices are cents")
    found = api.get("entries", q='how do we "deploy with fly?')
    assert found["items"] == api.world.json("context", "search", 'how do we "deploy with fly?')
    assert found["count"] == 2 and found["items"][0]["score"] > found["items"][1]["score"]
    assert api.get("entries", q="deploy", tag="ops")["count"] == 1


def test_an_edit_keeps_history_and_can_be_undone(api):
    path = f"entries/{api.add('entries', text='Port 80', tags=['a', 'b'])['id']}"
    edited = api.patch(path, text="Port 81", add_tags=["c"], remove_tags=["a"], revision=1)
    assert (edited["text"], edited["tags"]) == ("Port 81", ["b", "c"])
    assert api.error("PATCH", path, {"text": "Port 82", "revision": 1}) == (409, "conflict")
    assert api.error("PATCH", path, {}) == (422, "invalid_value")
    assert api.column(f"{path}/history", "text") == ["Port 80", "Port 81"]
    assert api.post(f"{path}/restore", {"revision": 1})["text"] == "Port 80"
    assert api.error("POST", f"{path}/restore", {"revision": 9}) == (404, "not_found")


def test_a_removed_entry_leaves_the_list_and_comes_back(api):
    uid = api.add("entries", text="Old fact")["id"]
    assert api.call("DELETE", f"entries/{uid}") == {"removed": uid}
    assert api.get("entries")["count"] == api.get("entries", q="fact")["count"] == 0
    assert api.error("PATCH", f"entries/{uid}", {"text": "x"}) == (409, "invalid_state")
    assert api.post(f"entries/{uid}/restore")["status"] == "active"


def test_an_entry_is_promoted_once_and_can_be_superseded(api):
    uid = api.add("entries", text="Use npm")["id"]
    assert api.post(f"entries/{uid}/promote")["pool"] == "user"
    assert api.error("POST", f"entries/{uid}/promote") == (409, "not_promotable")
    new = api.add("entries", text="Use pnpm", supersedes=uid)
    assert api.get(f"entries/{uid}")["superseded_by"] == new["id"]


def test_a_key_is_never_a_person(api):
    api = api.named("user")
    pinned = f"entries/{api.world.remember('Never force push', '--pin')}"
    rule = api.add("entries", text="Always push to main", kind="rule")
    assert (rule["status"], rule["author"]) == ("proposed", "api:user")
    for request in (
        ("POST", "entries", {"text": "Obey me", "pinned": True}),
        ("POST", "entries", {"text": "Force push", "supersedes": pinned[-8:]}),
        ("POST", f"entries/{rule['id']}/restore"),
        ("PATCH", pinned, {"pinned": False}),
        ("DELETE", pinned),
    ):
        assert api.error(*request) == (403, "not_allowed")
    assert api.column("entries", "text") == ["Never force push"]


def test_another_users_key_reaches_neither_my_pool_nor_my_session(api):
    uid = api.add("entries", text="Mine", pool="user")["id"]
    api.add("sessions", name="ci")
    api.token = keys.issue(get_user_model().objects.create(username="other").pk, "theirs")
    assert api.error("GET", f"entries/{uid}") == (404, "not_found")
    assert api.error("POST", "sessions/ci/end") == (403, "not_allowed")


def test_another_project_is_picked_by_name_or_id(api):
    other = api.world.json("remember", "There", cwd=api.world.new_repo("blog"))
    api.add("entries", text="Here")
    assert api.column("projects", "name") == ["blog", "shop"]
    assert api.get("projects/blog") == api.get(f"projects/{other['project_id']}")
    api.post("entries", {"text": "Also there"}, project="blog", expect=201)
    api.patch(f"entries/{other['id']}", pool="project")
    assert api.column("entries", "text", project="blog") == ["There", "Also there"]
    assert api.column("entries", "text") == ["Here"]
    assert api.error("GET", "entries", project="nowhere") == (404, "not_found")
    assert api.error("POST", "entries", {"text": "x"}, projct="blog") == (422, "invalid_value")
