"""The flags that `login` shares with `init` and `project`, apart from the heavy sync client."""

from memory.cli.arguments import flag
from memory.core import transport

PLAIN_HTTP = flag(
    transport.PLAIN_HTTP_FLAG, help="Send the key unencrypted to another machine's http:// address."
)
YES = flag("-y", "--yes", help="Upload without asking. Needed where there is no terminal.")
