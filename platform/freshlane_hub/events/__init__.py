"""Weighings, as lanes report them."""
