"""The admin's pages for memory. They parse, call a service and render; none saves a model."""

from memory.admin import entries, menu, records
from memory.models import Checkout, Entry, Pause, Project, Prompt, Receipt, Revision, Tag

__all__ = ["entries", "records"]


menu.MEMORY.add([Entry, Project, Prompt], more=[Revision, Tag, Checkout, Pause])
menu.ACCESS.add(more=[Receipt])
