"""Evaluations of the photos that the hub keeps."""
