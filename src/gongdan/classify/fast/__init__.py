"""The `fast` classifier: n-grams of characters and a linear model."""
