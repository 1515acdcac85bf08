import shutil

from tests.world import CODER, PLANNER, inside


def project_of(world, folder):
    return world.json("project", "info", cwd=folder)["id"]


def test_worktrees_subfolders_links_and_clones_share_everything(world):
    world.git("remote", "add", "origin", "git@Example.com:Team/shop.git")
    world.remember("shared")
    deep = world.repo / "a/b/c/d/e/f/g"
    deep.mkdir(parents=True)
    world.git("worktree", "add", "-q", world.home / "tree")
    (world.home / "link").symlink_to(world.repo)
    world.git("clone", "-q", world.repo, world.home / "local-clone")
    clone = world.new_repo("clone", remote="https://user@example.com:443/team/shop/")
    for folder in (deep, clone, *(world.home / n for n in ("tree", "link", "local-clone"))):
        assert world.texts("list", cwd=folder) == ["shared"], folder


def test_a_renamed_folder_keeps_its_memory_and_its_old_path_does_not(world):
    world.remember("moved along")
    moved = world.repo.rename(world.home / "store")
    assert world.texts("list", cwd=moved) == ["moved along"]
    world.remember("more", cwd=moved)
    assert world.json("project", "info", cwd=moved)["root"] == str(moved)
    assert world.texts("list", cwd=world.new_repo("shop")) == []


def test_a_folder_copied_to_another_disk_is_known_by_its_first_commit(world):
    world.remember("copied along")
    copy = shutil.copytree(world.repo, world.home / "copy")
    shutil.rmtree(world.repo)
    assert world.texts("list", cwd=copy) == ["copied along"]


def test_namesakes_and_children_of_one_template_share_nothing(world):
    world.git("remote", "add", "origin", "https://example.com/one")
    world.remember("only here")
    sibling = shutil.copytree(world.repo, world.home / "sibling")
    world.git("remote", "set-url", "origin", "https://example.com/two", cwd=sibling)
    orphan = shutil.copytree(world.repo, world.home / "orphan")
    world.git("remote", "remove", "origin", cwd=orphan)
    assert world.texts("list", cwd=orphan) == []
    assert world.texts("list", cwd=world.new_repo("elsewhere/shop")) == []
    shutil.rmtree(world.repo)
    assert world.texts("list", cwd=sibling) == []
    assert world.texts("list", cwd=world.new_repo("shop", "https://example.com/three")) == []


def test_a_known_checkout_keeps_its_project_when_its_remote_changes(world):
    world.remember("kept")
    world.git("remote", "add", "origin", "https://example.com/new")
    world.remember("still kept")
    assert len(world.texts("list", cwd=world.new_repo("clone", "https://example.com/new"))) == 2


def test_odd_places_resolve_sensibly(world):
    bare, plain = world.home / "bare.git", world.home / "plain"
    world.git("clone", "-q", "--bare", world.new_repo("source"), bare)
    world.git("worktree", "add", "-q", world.home / "of-bare", cwd=bare)
    assert project_of(world, bare) == project_of(world, world.home / "of-bare")

    library = world.new_repo("library")
    world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor")
    assert project_of(world, world.repo / "vendor") != project_of(world, world.repo)

    world.git("init", "-q", cwd=world.home)
    (plain / "sub").mkdir(parents=True)
    world.remember("at home", cwd=world.home)
    world.remember("no git", cwd=plain)
    assert world.texts("list", cwd=plain / "sub") == ["no git"]
    assert world.texts("list", cwd=world.home) == ["at home"]


def test_switch_steers_a_person_only_and_can_be_undone(world):
    blog = world.new_repo("blog")
    world.remember("of the shop")
    world.remember("of the blog", cwd=blog)
    world.run("project", "switch", "blog")
    assert world.texts("list") == ["of the blog"]
    assert "of the shop" in world.start()
    assert world.texts("list", env=inside(CODER), cwd=blog) == ["of the shop"]
    assert world.texts("list", env={"AISQUARE_PROJECT": "shop"}) == ["of the shop"]
    world.run("workspace", "switch", "--clear")
    assert world.texts("list") == ["of the shop"]
    world.remember("x", cwd=world.new_repo("other/blog"))
    assert world.error("project", "switch", "blog") == "ambiguous_project"
    assert world.error("project", "switch", "nope") == "not_found"


def test_sessions_hear_of_linked_repositories(world):
    world.run("project", "link", "../api")
    assert world.json("project", "link", "../api")["linked_repos"] == ["../api"]
    assert "../api" in world.start()


def test_a_person_splits_and_joins_and_a_running_session_follows(world):
    remote = "https://example.com/shop"
    world.git("remote", "add", "origin", remote)
    world.remember("shared")
    clone = world.new_repo("clone", remote)
    world.start(cwd=clone)
    assert world.error("project", "split", cwd=clone, env=inside(CODER)) == "not_allowed"
    world.run("project", "split", cwd=clone)
    world.remember("apart", cwd=clone, env=inside(CODER))
    assert (world.texts("list"), world.texts("list", cwd=clone)) == (["shared"], ["apart"])
    assert world.json("project", "join", "shop", cwd=clone)["moved"] == 1
    assert sorted(world.texts("list", cwd=clone, env=inside(CODER))) == ["apart", "shared"]


def test_a_clone_that_has_parted_says_so_until_a_person_decides(world):
    world.git("remote", "add", "origin", "https://example.com/starter")
    world.remember("of the starter")
    clone = world.new_repo("clone", "https://example.com/starter")
    world.start(cwd=clone)
    world.git("remote", "set-url", "origin", "https://example.com/own", cwd=clone)
    world.prompt(prompt="From now on always sign commits", cwd=clone)
    assert world.texts("list") == ["of the starter"]
    assert "project join" in world.run("context", "list", cwd=clone).stderr
    assert "project join" in world.start(PLANNER, cwd=clone)
    assert "project join" in world.run("recall", "x", cwd=clone, env=inside(CODER)).stderr
    world.run("project", "split", cwd=clone)
    listed = world.run("context", "list", cwd=clone)
    assert "sign commits" in listed.stdout and "project join" not in listed.stderr


def test_the_board_follows_the_branch_of_an_idle_session(world):
    world.start(role="coder")
    world.git("checkout", "-qb", "other")
    assert [session["branch"] for session in world.json("board")["sessions"]] == ["other"]
