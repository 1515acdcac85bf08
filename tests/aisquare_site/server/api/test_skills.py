from base64 import b64decode


def test_skills_are_listed_found_read_and_named_by_a_claim(api):
    folder = api.world.home / "deploy"
    folder.mkdir()
    (folder / "SKILL.md").write_text("---\nname: deploy\ndescription: Ship it\n---\nMind the okapi")
    (folder / "logo").write_bytes(b"\0\xff\0")
    api.world.run("skill", "add", folder)
    assert api.get("skills")["items"] == api.world.json("skill", "list")
    assert [skill["name"] for skill in api.get("skills", q="okapi")["items"]] == ["deploy"]
    assert api.get("skills/deploy") == api.world.json("skill", "show", "deploy")
    assert b64decode(api.get("skills/deploy/file?path=logo")["base64"]) == b"\0\xff\0"
    assert api.error("GET", "skills/deploy/file?path=../x") == (404, "not_found")
    api.add("tasks", title="Deploy the shop")
    assert api.post("tasks/next")["skills"][0]["name"] == "deploy"
