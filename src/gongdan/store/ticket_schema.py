"""The tables of a desk's tickets and batches. Since format 3."""
