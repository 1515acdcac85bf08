from django.apps import AppConfig


class TransferConfig(AppConfig):
    name = "aisquare_site.transfer"
    verbose_name = "Import and export"
