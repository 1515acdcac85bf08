"""What an app builds its web pages from. The frame's templates are in `templates/site`."""
