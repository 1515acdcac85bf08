"""Keeps connectors and `Provenance` rows up to date when other apps change what they refer to."""

from typing import Any

from django.dispatch import receiver

from aisquare_site.transfer.models import Provenance
from memory.sync.signals import entry_id_changed


@receiver(entry_id_changed)
def follow_entry_id(old: str, new: str, **_: Any) -> None:
    Provenance.objects.filter(uid=old).update(uid=new)
