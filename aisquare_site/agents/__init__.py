"""Everything that faces a coding agent: client adapters, hooks, the briefing and recall."""
