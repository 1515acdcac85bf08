"""The signals that hooks send to the apps above them."""

from django.dispatch import Signal

# Sent with `ctx` inside the write that starts a session. Receivers must be quick.
session_started = Signal()
