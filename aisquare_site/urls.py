from django.contrib import admin
from django.urls import include, path

from aisquare_site.transfer import views as transfer_views
from memory.accounts import views

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "aisquare"

urlpatterns = [
    path("login", views.by_link, name="login-link"),
    path("admin/export/", admin.site.admin_view(transfer_views.preview), name="export-preview"),
    path("admin/", admin.site.urls),
    path("", include("aisquare_site.server.api.urls")),
    path("", include("bus.web.urls")),
    path("wiki/", include("memory.wiki.urls")),
]
