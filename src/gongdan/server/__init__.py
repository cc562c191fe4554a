"""The HTTP service and the desk's web page."""
