"""Django's settings. Hooks and everyday commands load `commands`; `web` adds the admin and jobs."""
