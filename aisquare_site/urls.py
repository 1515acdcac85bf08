"""The site's addresses: each installed app's own `urls`, the admin and the REST API."""

from django.contrib import admin
from django.urls import include, path

from memory import discovery
from memory.admin import redirects

# Ours are imported first, in the order that the admin's menu should list their tables.
discovery.modules("admin")
admin.autodiscover()
admin.site.site_header = admin.site.site_title = "aisquare"
admin.site.index_title = "Curate what agents remember"

# The admin answers every address under admin/, so the apps' addresses come first.
urlpatterns = [
    *(path("", include(urls)) for urls in discovery.modules("urls") if urls.__name__ != __name__),
    path("admin/", include(redirects.to_new_apps())),
    path("admin/", admin.site.urls),
    path("", include("aisquare_site.server.api.urls")),
]
