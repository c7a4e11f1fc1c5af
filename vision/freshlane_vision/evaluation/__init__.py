"""Measures what is lost between stores, and how fast it comes back, for any recipes."""
