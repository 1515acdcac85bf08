"""The address that login links lead to."""

from django.urls import path

from memory.accounts import views

urlpatterns = [path("login", views.by_link, name="login-link")]
