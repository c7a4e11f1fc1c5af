"""A clock that follows the wall clock gradually, so that a jump makes nothing look old."""
