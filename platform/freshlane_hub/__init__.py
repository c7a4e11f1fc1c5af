"""The hub: small Django apps by subject, and the REST API."""
