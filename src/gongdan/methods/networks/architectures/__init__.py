"""The papers' networks and their baselines. Padding changes no output of any of them."""
