"""Replays photos as checkouts, through real lanes and a real hub. The people are simulated."""
