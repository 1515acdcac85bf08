"""The URLs of the wiki's web pages."""

from django.urls import include, path

from memory.wiki.views import read, write

_wiki = [
    path("", read.index, name="index"),
    path("new", write.edit, name="new"),
    path("preview", write.preview),
    path("graph", read.graph, name="graph"),
    path("lint", read.findings, name="lint"),
    path("graph/<int:key>", read.graph, name="graph"),
    path("history/<int:key>", read.history, name="history"),
    path("edit/<int:key>", write.edit, name="edit"),
    path("remove/<int:key>", write.remove, name="remove"),
    path("restore/<int:key>", write.restore, name="restore"),
    path("settle/<int:key>", write.settle, name="settle"),
    path("unlink/<int:key>", write.unlink, name="unlink"),
    path("verify/<int:key>", write.verify, name="verify"),
    # The slug is for the reader alone, so an address outlives a rename.
    path("<int:key>/<slug>", read.read, name="read"),
    path("<path:name>", read.by_name, name="named"),
]
urlpatterns = [path("wiki/", include((_wiki, "wiki")))]

nav_link = ("Wiki", "wiki:index")
