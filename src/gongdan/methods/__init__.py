"""The methods behind `--method`."""
