"""An app for the optional local model that finds entries by meaning.

`active_model` says which model is on, `services` turns it on and off, `vectors` embeds entries, and
`cache` keeps the model loaded in a process. Only `encoder` and `matrix` import anything heavy.
"""
