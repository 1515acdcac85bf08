"""The record of which entry each event became."""

from django.db import models
from django.db.models import Q

from bus.models.events import Event
from bus.models.sessions import Bus
from memory.access import viewers
from memory.models import Entry
from memory.models.entries import Outcome


class Distillate(viewers.Guarded):
    """Links a distilled event to its entry.

    It outlives a purged entry, so that none is made again.
    """

    SEEN = viewers.in_project("bus_id")

    event = models.OneToOneField(Event, models.CASCADE, primary_key=True)
    bus = models.ForeignKey(Bus, models.PROTECT, db_index=False)
    entry = models.ForeignKey(
        Entry, models.SET_NULL, null=True, blank=True, related_name="distillates"
    )
    outcome = models.CharField(max_length=8, choices=Outcome, blank=True)
    page_due = models.BooleanField(default=False, help_text="It has yet to be written to gbrain.")
    page_tries = models.PositiveIntegerField(default=0, help_text="How often gbrain refused it.")

    class Meta:
        indexes = [
            models.Index(
                fields=["bus", "page_tries", "event"], condition=Q(page_due=True), name="pages_due"
            )
        ]

    def __str__(self) -> str:
        return f"of event {self.event}"
