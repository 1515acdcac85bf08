"""The rules app: saves rules, finds conflicts between them, and matches them to tool calls."""
