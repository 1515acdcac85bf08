"""Says who is acting, and what they may see and do. Users and keys are in `memory.accounts`."""
