import pytest

from memory.wiki import lint, serializers

BODY = "Pays at the [[Gateway]].\n\n## Rates\n\n| Zone | Cents |\n|---|---|\n| Home | 490 |\n"


@pytest.fixture
def wiki(api):
    api.add("pages", title="Checkout", text=BODY, type="entity", tags=["pay"])
    api.add("pages", title="Gateway", text="Pays twice. See [[Ledger]].")
    return api


@pytest.mark.parametrize(
    ("path", "query", "command", "schema"),
    [
        ("pages/checkout", {"peek": True}, "show Checkout --peek", serializers.ShownPageOut),
        ("pages/Checkout", {"section": "Rates"}, "show Checkout --section Rates", None),
        ("pages/checkout/table", {}, "table get Checkout", serializers.TableOut),
        ("pages/checkout/related", {}, "related Checkout", serializers.NeighbourOut),
        (
            "pages/checkout/path",
            {"to": "Gateway"},
            "path Checkout Gateway",
            serializers.ReachedPageOut,
        ),
        ("pages/gateway/backlinks", {}, "backlinks Gateway", serializers.BacklinkOut),
        ("pages", {"q": "pays"}, "search pays", serializers.FoundPageOut),
        ("wiki/graph", {"full": True}, "graph --full", serializers.GraphOut),
        ("wiki/index", {"budget": 25}, "index --budget 25", serializers.PageIndexOut),
        ("wiki/lint", {"rule": "wanted"}, "lint --rule wanted", lint.LintReportOut),
    ],
)
def test_a_read_gives_what_its_command_does(wiki, path, query, command, schema):
    reply = wiki.get(path, **query)
    assert reply.get("items", reply) == wiki.world.json("wiki", *command.split())
    if schema:
        assert set(schema.__annotations__) == set(reply.get("items", [reply])[0])


def test_each_edit_touches_its_part_and_honours_the_revision(wiki):
    edits = {
        "replace": {"find": "Pays", "replace": "Charges"},
        "table": {"action": "set", "row": "Home", "col": "Cents", "value": "590"},
        "section": {"section": "Rates", "text": "| Abroad | 990 |", "append": True},
        "rename": {"title": "Till"},
    }
    at = f"pages/{wiki.get('pages/checkout')['id']}"
    for revision, (route, body) in enumerate(edits.items(), 1):
        assert wiki.error("POST", f"{at}/{route}", body | {"revision": 9}) == (409, "conflict")
        page = wiki.post(f"{at}/{route}", body | {"revision": revision})
    assert (
        page["text"] == BODY.replace("Pays", "Charges").replace("490", "590") + "| Abroad | 990 |\n"
    )
    assert (page["title"], page["author_kind"]) == ("Till", "remote")
    assert wiki.error("POST", f"{at}/table", {"action": "add-row"}) == (422, "invalid_value")
    swelling = {"find": " ", "replace": "x" * 500_000, "all": True}
    assert wiki.error("POST", f"{at}/replace", swelling) == (422, "invalid_value")
    assert wiki.error("PATCH", at, {"text": "", "revision": 1}) == (409, "conflict")
    assert wiki.patch(at, aliases=["Desk"], type="concept")["aliases"] == ["Desk"]
    assert wiki.error("DELETE", "pages/desk", {"revision": 1}) == (409, "conflict")
    assert wiki.call("DELETE", "pages/desk") == {"removed": page["id"]}
    assert wiki.column("pages", "title") == ["Gateway"]


def test_adding_can_be_repeated_and_links_are_made_by_hand(wiki):
    again = wiki.post("pages", {"title": "Checkout", "text": BODY, "type": "entity"})
    assert not again["created"]
    assert wiki.error("POST", "pages", {"title": "checkout"}) == (409, "invalid_state")
    assert wiki.column("pages", "title", q="pays", tag="pay") == ["Checkout"]
    assert wiki.post("pages/gateway/links", {"to": "Checkout"})["to"] == again["id"]
    assert wiki.column("pages/gateway/links", "state") == ["wanted", "ok"]
    assert wiki.post("pages/gateway/unlink", {"to": "Checkout"}) == {"unlinked": 1}
