"""One adapter for each client. List a new one in `adapters.registry`.

Every hook imports every adapter. So import an editor or a transcript reader as a module, which
`cli.lazyimports` then runs only on first use, and import its classes only under TYPE_CHECKING.
"""
