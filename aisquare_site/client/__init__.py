"""The public Python API, which docs/api.md describes. It imports only the standard library."""

from aisquare_site.client.calls import Client
from aisquare_site.client.command import AisquareError
from aisquare_site.client.results import Entry, Note, Task

__all__ = ["AisquareError", "Client", "Entry", "Note", "Task"]
