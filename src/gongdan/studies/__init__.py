"""The experiments of the papers, rerun on any data."""
