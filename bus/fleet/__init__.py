"""Runs a team of agents in worktrees, and merges what they finish."""
