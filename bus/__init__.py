"""The team bus: the sessions, tasks and events that a project's agents share."""
