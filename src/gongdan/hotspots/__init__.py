"""What many tickets have in common: repeats, hot issues and trends."""
