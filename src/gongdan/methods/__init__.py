"""The four published methods and their baselines. The product loads them only by name."""
