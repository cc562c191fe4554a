"""Text as the methods see it."""
