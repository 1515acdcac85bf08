"""The admin's pages for memory. They parse, call a service and render; none saves a model."""

from memory.admin import entries, records

__all__ = ["entries", "records"]
