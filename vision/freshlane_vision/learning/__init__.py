"""The rules by which a store learns. They are pure functions of its log and a clock."""
