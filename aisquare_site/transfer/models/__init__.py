"""Outside sources, and what each imported item became."""

from aisquare_site.transfer.models.connectors import Connector
from aisquare_site.transfer.models.provenance import Provenance

__all__ = ["Connector", "Provenance"]
