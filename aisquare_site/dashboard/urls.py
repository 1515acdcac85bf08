"""The URLs of the Memory page."""

from django.urls import include, path

from aisquare_site.dashboard import views

_dashboard = [
    path("", views.overview, name="overview"),
    path("session/<path:ref>", views.session, name="session"),
    path("search", views.search, name="search"),
    path("review", views.review, name="review"),
    path("review/entry/<int:key>", views.settle_entry, name="settle_entry"),
    path("review/conflict/<int:key>", views.settle_conflict, name="settle_conflict"),
    path("usage", views.usage_report, name="usage"),
]
urlpatterns = [path("memory/", include((_dashboard, "dashboard")))]

nav_link = ("Memory", "dashboard:overview")
