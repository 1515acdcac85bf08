"""The services that write entries, and the selectors that every surface reads them with."""
