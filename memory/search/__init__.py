"""Search. `terms` splits text, `indexes` holds it, and `service` answers by keywords alone.

`hybrid` ranks by words (`scoring`) and meaning for `recall`; `prompt_matches` decides for a prompt.
"""
