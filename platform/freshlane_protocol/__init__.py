"""The messages between lane and hub, defined once."""
