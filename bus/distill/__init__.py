"""Turning what a team said and did into entries, and into pages of a gbrain brain."""
