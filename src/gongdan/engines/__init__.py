"""Where the batches of a table are worked on: here, or on Ray."""
