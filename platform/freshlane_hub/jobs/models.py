from django.db import models
from django.db.models import Q

from freshlane_hub.chain.models import Store


class Kind(models.TextChoices):
    RETRAIN = "retrain"
    AGE = "age"
    EVALUATE = "evaluate"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


OPEN = Q(state__in=["queued", "running"])


class Job(models.Model):
    """The row is the job. A broker's message only tells a worker to look at it."""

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

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "store"], condition=OPEN, name="one_open_job")
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=OPEN, name="open_jobs"),
            models.Index(fields=["store"], condition=Q(state="failed"), name="failed_jobs"),
        ]
