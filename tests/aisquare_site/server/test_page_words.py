"""What the pages around the board advise, and where their bar leads."""

from memory.models import User
from memory.projects import places
from tests.memory.accounts.cast import Team, browser


def logged_in():
    client = browser()
    client.force_login(User.objects.get())
    return client


def test_the_board_asks_to_connect_an_agent_only_until_one_is(store):
    client = logged_in()
    store.run("team", "on")
    assert b"Connect your agent" in client.get("/").content
    (store.home / ".claude").mkdir(exist_ok=True)
    store.run("agents", "connect", "claude-code")
    said = client.get("/").content
    assert b"Start an agent" in said and b"agents connect" not in said


def test_the_api_page_leads_back_and_tells_a_member_how_to_get_a_key(store):
    client = Team(store).browser("wendy")
    assert b'href="/wiki/"' in client.get("/api/v1/docs").content
    assert "access key issue" in client.get("/api/v1/openapi.json").json()["info"]["description"]


def test_the_logo_keeps_to_the_project_that_is_shown(store):
    (folder := store.home / "blog").mkdir()
    query, client = f"?project={places.register(places.locate(folder)).pk}", logged_in()
    for path in ("/", "/wiki/", "/admin/", "/api/v1/docs"):
        assert f'class="site-brand" href="/{query}"' in client.get(path + query).content.decode()
    assert b'class="site-brand" href="/"' in client.get("/?project=none").content


def test_a_wrong_address_leads_back(store):
    for client in (browser(), logged_in()):
        answer = client.get("/memroy/")
        assert answer.status_code == 404 and b"Go to the start page" in answer.content
    assert client.get(f"/admin/wiki/page/{'9' * 30}/change/").status_code == 302
