"""Reading people's sentences. Nothing here touches Django or the store."""
