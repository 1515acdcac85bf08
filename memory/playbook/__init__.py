"""The playbook app: rates rules by sessions' feedback, and gives advice for a task.

`confidence` has the arithmetic, `evidence` does the writing, and `advice` the reading.
"""
