def test_an_entry_is_stale_in_every_answer_until_it_is_verified(api, store):
    (store.repo / "a.py").write_text("def pay(): return 1\n")
    saved = api.post(
        "entries", {"text": "Paying is free", "files": ["a.py:pay", "../x"]}, expect=201
    )
    assert not saved["stale"] and "outside the project" in saved["warnings"][0]
    (store.repo / "a.py").write_text("def pay(): return 2\n")
    for entry in (
        api.get(f"entries/{saved['id']}"),
        *api.get("entries")["items"],
        *api.get("entries?q=free")["items"],
        *api.get("recall?q=free")["results"],
    ):
        assert entry["stale"] and entry["stale_reason"] == "a.py:pay has changed"
    assert not api.post(f"entries/{saved['id']}/verify")["stale"]
