"""The URLs of the web board."""

from django.urls import include, path

from bus.web import actions, views

_board = [
    path("", views.page, name="page"),
    path("board/stream", views.stream),
    path("board/feed", views.feed),
    path("board/search", views.search),
    path("board/column/<status>", views.column),
    path("board/session/<path:ref>", views.session),
    path("board/task/<ref>", views.task),
    path("board/task/<ref>/<action>", actions.act),
    path("board/do/<action>", actions.act),
]
urlpatterns = [path("", include((_board, "board")))]


nav_link = ("Board", "board:page")
