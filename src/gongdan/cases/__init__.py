"""The case base: search, ask and dedupe."""
