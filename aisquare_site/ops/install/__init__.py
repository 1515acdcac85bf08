"""The `upgrade` and `uninstall` commands' work. Both must cope with a store that cannot be opened."""
