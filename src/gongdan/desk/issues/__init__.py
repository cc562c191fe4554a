"""Hot issues over a desk's stored tickets."""
