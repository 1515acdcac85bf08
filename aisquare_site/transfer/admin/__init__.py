"""The admin pages for connectors and imported items."""

from aisquare_site.transfer.admin import connectors, provenance
from aisquare_site.transfer.models import Connector, Provenance
from memory.admin import menu

__all__ = ["connectors", "provenance"]


menu.MEMORY.add([Connector], more=[Provenance])
