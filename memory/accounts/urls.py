"""The address that login links lead to, and the one that says who is logged in."""

from django.urls import path

from memory.accounts import views
from memory.web import logins

urlpatterns = [
    path("login", views.by_link, name="login-link"),
    path("login/current", logins.current),
]
