"""What runs in a store: the till API, the outbox and model sync."""
