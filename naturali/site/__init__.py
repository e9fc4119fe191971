"""Settings, the operator's environment, the root URLs and the WSGI entry."""
