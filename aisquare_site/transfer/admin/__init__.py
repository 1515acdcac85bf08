"""The admin pages for connectors and imported items."""

from aisquare_site.transfer.admin import connectors, provenance

__all__ = ["connectors", "provenance"]
