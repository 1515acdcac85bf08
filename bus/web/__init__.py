"""The live board in the browser."""
