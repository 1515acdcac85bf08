"""The site for any ASGI server, on loopback names. `aisquare serve` is the usual way to run it."""

from aisquare_site.cli import startup
from memory.store import schema

startup.load_django(everything=True)
schema.ensure()

from aisquare_site.server import application as server_application  # noqa: E402
from aisquare_site.server.site import Site  # noqa: E402

application = server_application.application(Site.here())
