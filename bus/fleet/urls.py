"""The URLs of the review page."""

from django.urls import include, path

from bus.fleet.review import views

_review = [
    path("<ref>", views.page, name="page"),
    path("<ref>/send-back", views.send_back, name="send_back"),
    path("<ref>/approve", views.approve, name="approve"),
]
urlpatterns = [path("review/", include((_review, "review")))]
