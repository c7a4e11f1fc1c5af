"""Background jobs: their kinds, states and progress."""

from dataclasses import dataclass

from django.db import models
from django.db.models import F, Q

from freshlane_hub.chain.models import Store


class Kind(models.TextChoices):
    RETRAIN = "retrain"
    AGE = "age"
    EVALUATE = "evaluate"
    SECOND_LOOK = "second-look"


_ACTIVITIES: dict[str, str] = {
    Kind.RETRAIN: "retraining",
    Kind.AGE: "daily upkeep",
    Kind.EVALUATE: "evaluation",
    Kind.SECOND_LOOK: "work on the second look",
}


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = Q(state__in=["queued", "running"])
STILL_FAILED = Q(state="failed", is_superseded=False, store__closed_at=None)
"""Failed jobs that no later success has made good. Those of closed stores do not count."""
STILL_CANCELLED = Q(
    state="cancelled",
    kind="retrain",
    is_superseded=False,
    store__closed_at=None,
    store__revision__gt=F("store__trained_revision"),
)
"""Cancelled retrains whose store waits for its next change, or for someone to try again."""


@dataclass(frozen=True)
class JobProgress:
    """How far a job has come with the step that it is on."""

    done: int
    total: int
    what: str

    def __str__(self) -> str:
        return f"{self.what}, {self.done:,} of {self.total:,}" if self.total > 1 else self.what


class Job(models.Model):
    """One piece of background work. A broker's message only tells a worker to look at this row."""

    kind = models.CharField(max_length=20, choices=Kind)
    store = models.ForeignKey(Store, models.CASCADE, null=True, related_name="jobs")
    evaluation = models.ForeignKey(
        "evaluations.Evaluation", models.CASCADE, null=True, related_name="jobs"
    )
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    created_at = models.DateTimeField(auto_now_add=True)
    due_at = models.DateTimeField(
        help_text="When a worker may take it: after the debounce, or when its lease runs out."
    )
    attempts = models.PositiveSmallIntegerField(default=0)
    finished_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    is_superseded = models.BooleanField(
        default=False,
        help_text="It failed and a later job succeeded, or it was cancelled and another followed.",
    )
    step = models.CharField(max_length=60, blank=True, help_text="What it is doing, in words.")
    step_done = models.PositiveIntegerField(default=0)
    step_total = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "store"], condition=OPEN, name="one_open_job")
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=OPEN, name="open_jobs"),
            models.Index(fields=["store"], condition=Q(state="failed"), name="failed_jobs"),
            models.Index(fields=["store"], condition=Q(state="cancelled"), name="cancelled_jobs"),
        ]

    @property
    def is_open(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)

    @property
    def progress(self) -> JobProgress | None:
        return JobProgress(self.step_done, self.step_total, self.step) if self.step else None

    @property
    def activity(self) -> str:
        """The job's kind, in a manager's words."""
        return _ACTIVITIES[self.kind]
