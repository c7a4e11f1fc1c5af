"""The log of examples, and the prototypes drawn from it."""
