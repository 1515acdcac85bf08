"""The subcommands of `wiki`, in groups that the command puts together."""
