"""One module for each part of the dashboard. Pages only read: their forms call the REST API."""
