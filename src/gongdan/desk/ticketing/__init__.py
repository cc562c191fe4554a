"""Tickets and batches: routing them, the review queue, and people's decisions."""
