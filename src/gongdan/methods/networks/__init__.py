"""The methods that are one network over token vectors, for texts and for pairs."""
