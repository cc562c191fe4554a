"""The tables of a desk's hot issues. Since format 3."""
