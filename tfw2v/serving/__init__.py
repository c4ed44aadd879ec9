"""The local endpoint: an export behind TF Serving's REST API."""
