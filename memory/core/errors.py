"""Defines the one error type that commands, routes, tools and pages know how to show."""


class AisquareError(Exception):
    """A failure with a stable `code` and a one-line `message` that names the cause and the fix."""

    def __init__(self, code: str, message: str, ref: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.ref = ref

    def as_json(self) -> dict[str, str]:
        data = {"error": self.code, "message": self.message}
        return data if self.ref is None else data | {"ref": self.ref}
