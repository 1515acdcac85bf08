"""Commands that look after an installation: `doctor`, `upgrade`, `uninstall` and `demo`."""
