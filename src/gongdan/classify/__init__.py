"""Classifying tickets, and deciding which are sure enough to route unseen."""
