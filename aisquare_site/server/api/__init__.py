"""The REST API: every app's routes under one root, with one error format and one description."""

ROOT = "api/v1/"
