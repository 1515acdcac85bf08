"""One neutral hook event in, one text out."""
