"""Records what sessions did to the code: edits, commits and turns."""
