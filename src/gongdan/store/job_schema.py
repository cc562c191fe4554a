"""The tables of a desk's long jobs, models and categories. Since format 3."""
