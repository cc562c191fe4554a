"""A desk's history, labelling, categories and models."""
