"""The admin addresses of models that have moved to another app."""

from importlib import import_module

MOVED = import_module("memory.migrations.0013_move_models_to_apps").NEW_APPS


def test_the_old_address_of_every_moved_model_leads_to_its_list(desk):
    for model, app in MOVED.items():
        reply = desk.client.get(f"/admin/memory/{model.lower()}/", follow=True)
        assert reply.redirect_chain == [(f"/admin/{app}/{model.lower()}/", 308)]
        assert reply.status_code == 200


def test_the_rest_of_the_address_is_kept(desk):
    reply = desk.client.get("/admin/memory/page/7/change/?q=/memory/caf%C3%A9")
    assert reply.url == "/admin/wiki/page/7/change/?q=/memory/caf%C3%A9"


def test_models_that_stayed_or_never_were_are_not_redirected(desk):
    assert desk.client.get("/admin/memory/entry/").status_code == 200
    assert desk.client.get("/admin/memory/pages/").status_code == 404
