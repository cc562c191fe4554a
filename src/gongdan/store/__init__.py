"""The database behind a case base."""
