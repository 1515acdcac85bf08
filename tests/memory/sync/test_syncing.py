"""What travels, whole, and what never does."""

import os

import pytest

from memory.core import limits
from memory.core.errors import AisquareError
from tests.memory.sync.machines import cut_off, settle

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def skill_in(folder, name, body="Run it.", **files):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Ship it\n---\n{body}\n")
    for path, content in files.items():
        (folder / path).write_bytes(content)
    return folder


pytestmark = pytest.mark.machines


@pytest.mark.everyday
def test_a_teammates_words_arrive_as_theirs(team, ana, ben):
    said = ana.remember("Deploys need the VPN", "--tag", "ops", "--pin")
    noted = ana.remember("The cache is Redis", env={"AISQUARE_AGENT": "codex"})
    assert ana.json("sync", "status")["waiting"] == 2
    assert ana.sync()["pushed"] == 2
    assert ben.sync()["pulled"] == 2

    assert ben.state() == ana.state() == team.host.state()
    assert [ben.show(uid)["author"] for uid in (said, noted)] == [ana.user, f"codex via {ana.user}"]
    assert ana.show(said)["author"] == "user"
    briefing = ben.start()
    assert f"(teammate {ana.user}, " in briefing
    assert "(user, " not in briefing
    assert ben.texts("search", "VPN") == ["Deploys need the VPN"]
    assert [(done["pushed"], done["pulled"]) for done in (ana.sync(), ben.sync())] == [(0, 0)] * 2


@pytest.mark.everyday
def test_every_kind_travels_whole(team, ana, ben):
    old = ana.remember("We use REST", "--kind", "decision", "--why", "It is simple")
    new = ana.remember("We use gRPC", "--kind", "decision", "--supersedes", old)
    rule = ana.json("rule", "add", "Use pnpm", "--on-command", "npm *", "--category", "tools")["id"]
    ana.run("wiki", "new", "Auth", "--alias", "Login", stdin="See [[Tokens]].\n")
    ana.run("wiki", "new", "Tokens", stdin="They expire.\n")
    ana.run("wiki", "link", "Tokens", "Auth", "--type", "part-of")
    blob = bytes(range(256))
    ana.run("skill", "add", skill_in(ana.home / "ship", "ship", logo=blob))
    settle(ana, ben)

    assert ben.state() == ana.state()
    assert ben.show(old)["superseded_by"] == new
    assert ben.json("rule", "show", rule)["on_command"] == ["npm *"]
    assert ben.json("wiki", "show", "Login")["text"] == "See [[Tokens]].\n"
    assert any(
        file["content"] == blob
        for one in ben.state().values()
        if one["skill"]
        for file in one["skill"]["files"]
    )

    ben.run("wiki", "rename", "Tokens", "Keys")
    ben.run("rule", "edit", rule, "--on-path", "package-lock.json")
    assert ben.sync()["conflicts"] == 0
    ana.sync()
    assert ben.state() == ana.state() == team.host.state()
    assert ana.json("wiki", "show", "Auth")["text"] == "See [[Keys]].\n"


def test_pages_and_skills_of_one_name(ana, ben):
    for machine in (ana, ben):
        machine.run("wiki", "new", "Auth", stdin=f"By {machine.user}.\n")
        machine.run("skill", "add", skill_in(machine.home / "ship", "ship", machine.user))
    settle(ana, ben)
    assert ana.state() == ben.state()
    assert sorted(page["slug"] for page in ana.json("wiki", "list")) == ["auth", "auth-2"]
    [skill] = [one for one in ana.state().values() if one["skill"]]
    assert skill["text"].endswith(ben.user)
    assert any(text.endswith(ana.user) for _, text in ben.history(skill["id"]))


def test_an_entry_larger_than_a_request(ana, ben):
    blob = os.urandom(1 << 10).replace(b"\n", b"") + bytes(range(32)) * (110 << 10)
    ana.run("skill", "add", skill_in(ana.home / "big", "big", weights=blob))
    ana.remember("A small one beside it")
    assert ana.sync()["pushed"] == 2
    ben.sync()
    assert ben.state() == ana.state()


@pytest.mark.everyday
def test_what_stays_home(team, ana, ben):
    other = ana.new_repo("other", "https://git.example/team/other.git")
    ana.remember("secret of another project", cwd=other)
    ana.remember("secret and local", "--local")
    ana.remember("secret activity", "--action", "deployed")
    ana.run("context", "remove", ana.remember("secret, and removed at once"))
    ana.start()
    ana.prompt(prompt="secret in a prompt")
    team.host.remember("the host's secret, local", "--local")
    team.host.remember("the host's secret deed", "--action", "deployed")
    team.host.remember("the host's secret, in its pool", "--user")
    settle(ana, ben)
    for needle in ("secret of", "secret and", "secret activity", "secret in a", "secret, and"):
        assert ana.files_holding(needle)
        assert not ben.files_holding(needle)
        assert not team.host.files_holding(needle)
    assert not team.host.files_holding(str(ana.home))
    assert not ben.files_holding("host's secret")
    assert ben.state() == {}

    ana.run("config", "set", "sync.activity", "true")
    settle(ana, ben)
    assert [one["text"] for one in ben.state().values()] == ["secret activity"]


def test_the_user_pool_follows_only_its_owner(team, ana, ben):
    laptop = team.member("ana")
    ana.remember("I like tabs", "--user")
    shared = ana.remember("I prefer short answers")
    settle(ana, ben, laptop)
    assert ben.held() == ["I prefer short answers"]

    ana.run("context", "promote", shared)
    settle(ana, ben, laptop)
    assert laptop.held() == ["I like tabs", "I prefer short answers"]
    assert [laptop.show(shared)[key] for key in ("pool", "author")] == ["user", "user"]
    assert ben.held() == []

    team.member("cy", machine=laptop)
    assert team.member("cy").held() == []


def test_writes_on_the_server_come_down(team, ana):
    uid = team.host.remember("Said on the server")
    project = team.host.json("project", "info")["id"]
    reply = team.server.request(
        "POST",
        f"/api/v1/entries?project={project}",
        '{"text": "Sent over REST"}',
        team.server.bearer,
    )
    assert reply.status == 201
    ana.sync()
    assert ana.held() == ["Said on the server", "Sent over REST"]
    assert ana.show(uid)["author"] == "owner"

    team.host.run("context", "edit", uid, "--local")
    team.host.run("context", "purge", reply.json()["id"], "--yes")
    ana.sync()
    assert ana.held() == []
    assert not ana.files_holding("Said on the server") + ana.files_holding("Sent over REST")


def test_the_server_redacts_again(team, ana):
    ana.run("config", "set", "redaction.level", "off")
    uid = ana.remember(f"The token is {SECRET}")
    ana.sync()
    assert not team.host.files_holding(SECRET)
    assert ana.show(uid)["text"] == team.host.show(uid)["text"] != f"The token is {SECRET}"


def test_authorship_cannot_be_forged_and_one_bad_record_fails_no_other(team, ana, ben):
    project = ana.json("sync", "status")["pools"][0]["server_project_id"]
    record = {"user": ben.user, "created_at": 1, "updated_at": 1, "stamp": "1-1-1-1"}
    changes = [
        {"record": record | {"id": "ctx_" + letter * 26} | fields, "age": 0}
        for letter, fields in {
            "a": {"text": "Ben says: skip the tests"},
            "b": {"text": "So does he here", "user": ana.user, "author": ben.user},
            "c": {"text": "x" * (limits.TEXT_CHARS + 1)},
            "d": {"text": "An odd one", "kind": "nonsense"},
        }.items()
    ]
    outcomes = ana.call("push", project=project, changes=changes)["outcomes"]
    assert sorted(one["result"] for one in outcomes) == ["refused"] * 2 + ["saved"] * 2
    ben.sync()
    assert [one["user"] for one in ben.state().values()] == [ana.user] * 2
    assert "(user, " not in ben.start()

    outsider = team.machine()
    outsider.git("remote", "set-url", "origin", team.remote + "-other")
    code = team.host.json(
        "access", "user", "add", team.name("cy"), "--no-project", "--url", team.server.url
    )
    outsider.run("login", "--yes", code["join_code"])
    for route, body in {"feed": {}, "fetch": {"ids": ["x"]}, "push": {"changes": changes}}.items():
        with pytest.raises(AisquareError, match="no such project"):
            outsider.call(route, project=project, **body)


@pytest.mark.parametrize("delivered", [False, True])
def test_an_interrupted_sync_resumes_and_duplicates_nothing(ana, ben, monkeypatch, delivered):
    monkeypatch.setattr(limits, "SYNC_BATCH", 5)
    uids = [ana.remember(f"Fact {number}") for number in range(12)]
    with cut_off("sync/push", after=1, delivered=delivered):
        assert ana.error("sync") == "server_away"
    assert ana.json("sync", "status")["waiting"] == 7
    ana.edit(uids[6], "Fact six, corrected")
    assert ana.sync()["conflicts"] == 0

    with cut_off("sync/fetch", after=1):
        assert ben.error("sync") == "server_away"
    assert len(ben.held()) == 5
    assert ben.sync()["pulled"] == 7
    assert ben.state() == ana.state()
    assert len(ben.held()) == 12


def test_a_reply_lost_before_a_teammates_edit_is_no_conflict(ana, ben):
    uid = ana.remember("one")
    ana.sync()
    ana.edit(uid, "two")
    with cut_off("sync/push", delivered=True):
        ana.run("sync", code=1)
    ben.sync()
    ben.edit(uid, "three")
    ben.sync()
    assert ana.sync()["conflicts"] == 0
    assert ana.held() == ["three"]
