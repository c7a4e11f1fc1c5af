"""Trained models, their parts, and which one each store runs."""
