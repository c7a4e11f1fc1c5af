"""Time slices, which keep one long job from holding up the others."""

import time
from datetime import timedelta

SLICE_SECONDS = 10


class OutOfTimeError(Exception):
    """The job has more to do, and other jobs should have a turn. What it has done is kept."""

    def __init__(self, resume_after: timedelta = timedelta()) -> None:
        super().__init__()
        self.resume_after = resume_after


class TimeSlice:
    """One turn of a job, which begins when this is made."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + SLICE_SECONDS

    def check(self) -> None:
        """Raise `OutOfTimeError` if the turn is over. Call it after saving a piece of work."""
        if time.monotonic() >= self._deadline:
            raise OutOfTimeError
