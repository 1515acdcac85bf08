"""The signals by which other apps, such as the bus, take part in a sync.

Where receivers answer, each returns a list, and `memory.signals.ask` joins the lists.
"""

from django.dispatch import Signal

# Sent with `actor` and `link` after a project has gone online, and before it goes offline.
project_connected = Signal()
project_disconnecting = Signal()

# Sent with `link` and `retry` after a project's memory has been synced. `retry` asks for refused
# changes to be sent again. A receiver returns the keys of its own changes that it sent.
project_synced = Signal()

# Sent with `project_id` before a project goes online. A receiver returns what it would upload,
# as (plural noun, count).
uploads_requested = Signal()

# Sent with `link`. A receiver returns (id, text, reason) for each of its changes that the server
# does not have. The reason is empty unless the server refused the change.
unsent_requested = Signal()

# Sent with `actor`, `link` and `ref`, inside a write. A receiver that has this refused change
# saves it as a local entry, and returns the entry's id.
discard_requested = Signal()

# Sent with `old` and `new`, inside a write, when an entry takes the id that the server has for it.
entry_id_changed = Signal()

# Sent before a login. A receiver returns the ports on which this home's own servers listen.
server_ports_requested = Signal()
