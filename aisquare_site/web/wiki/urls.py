from django.urls import path

from aisquare_site.web.wiki import editing, views

app_name = "wiki"
urlpatterns = [
    path("", views.index, name="index"),
    path("new", editing.edit, name="new"),
    path("preview", editing.preview),
    path("graph", views.graph, name="graph"),
    path("lint", views.findings, name="lint"),
    path("graph/<int:key>", views.graph, name="graph"),
    path("history/<int:key>", views.history, name="history"),
    path("edit/<int:key>", editing.edit, name="edit"),
    path("remove/<int:key>", editing.remove, name="remove"),
    path("restore/<int:key>", editing.restore, name="restore"),
    path("settle/<int:key>", editing.settle, name="settle"),
    path("verify/<int:key>", editing.verify, name="verify"),
    # The slug is for the reader alone, so an address outlives a rename.
    path("<int:key>/<slug>", views.read, name="read"),
    path("<path:name>", views.by_name, name="named"),
]
