"""Search. `terms` splits text, `indexes` holds it, and `service` answers by keywords alone.

`hybrid` ranks by words (`scoring`) and meaning for `recall`; `bearing` decides for a prompt.
"""
