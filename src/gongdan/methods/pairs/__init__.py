"""Methods that score two texts as the same question or not."""
