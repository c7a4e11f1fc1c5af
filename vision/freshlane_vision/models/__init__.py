"""The stored form of a model: a signed manifest of content-addressed parts."""
