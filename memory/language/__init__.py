"""Parses English sentences for orders, facts and contradictions. It touches no database."""
