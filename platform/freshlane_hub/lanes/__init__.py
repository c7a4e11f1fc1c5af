"""Lanes and their credentials."""
