"""The `accurate` methods: a tuned encoder, called only where `fast` is unsure."""
