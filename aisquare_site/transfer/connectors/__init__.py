"""`connectors`: a kind fetches from an outside source, and one service keeps memory in step."""
