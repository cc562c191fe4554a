"""The day's work at a service desk: tickets, decisions, categories, jobs and accounts."""
