"""The merge queue: lands finished tasks on a branch, each only after a check has passed."""
