"""Photos in, answers out: descriptors, recipes and learning rules."""
