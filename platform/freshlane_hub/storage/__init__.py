"""What the hub knows of its file storage: whether it is its own, and which files are orphans."""
