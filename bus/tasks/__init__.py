"""The services that write tasks on a local bus, and the queries that read them.

Commands, pages, routes and tools call the services through `bus.backends`.
"""
