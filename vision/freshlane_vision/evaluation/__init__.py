"""Measures a recipe's loss of accuracy between stores, and how fast corrections restore it."""
