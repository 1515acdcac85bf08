"""Decides what each session is told, and when an idle one is woken."""
