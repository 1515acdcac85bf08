"""The address of the export preview, which is a page of the admin."""

from django.contrib import admin
from django.urls import path

from aisquare_site.transfer import views

urlpatterns = [
    path("admin/export/", admin.site.admin_view(views.preview), name="export-preview"),
]
