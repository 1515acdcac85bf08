"""Starts a team of agents in tmux, keeps it running, and stops it."""
