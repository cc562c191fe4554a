"""Looking after a desk: backups, erasing, word lists, and taking over earlier data."""
