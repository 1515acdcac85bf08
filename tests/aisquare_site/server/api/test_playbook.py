def test_advice_outcomes_and_a_claim(api):
    rule = api.world.json("rule", "add", "Check token expiry first")["id"]
    assert [tip["id"] for tip in api.get("advice", task="token bug")["rules"]] == [rule]
    assert api.get("advice", task="token bug", min_score=2, history=False)["rules"] == []
    body = {"outcome": "success", "ids": [rule], "summary": "Found it"}
    said = [api.named(name).post("outcomes", body)["rules"][0] for name in ("a", "a", "b")]
    assert [(one["counted"], one["helpful"]) for one in said] == [(True, 1), (False, 1), (True, 2)]
    assert api.error("POST", "outcomes", body | {"ids": ["nonesuch"]}) == (404, "not_found")
    api.add("tasks", title="Refresh the token")
    assert api.post("tasks/next")["advice"]["rules"][0]["id"] == rule
