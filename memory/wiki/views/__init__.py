"""The wiki's web pages."""
