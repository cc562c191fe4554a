"""Population searches that minimise a function inside a box."""
