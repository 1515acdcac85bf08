"""The Memory page: where work stands, what needs a look, and what sessions were sent."""
