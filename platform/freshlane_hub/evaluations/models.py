"""Evaluations, and the results of their tasks."""

from django.db import models

from freshlane_hub.chain.models import Store


class Evaluation(models.Model):
    """One run of the evaluation protocols on some stores' photos: its plan, progress and report."""

    by = models.CharField(max_length=254, help_text="An email, or `schedule`.")
    stores = models.ManyToManyField(Store, related_name="+", help_text="Those that were sampled.")
    stores_given = models.PositiveIntegerField()
    plan = models.JSONField()
    examples = models.JSONField(help_text="Their ids by store, fixed at the start.")
    task_count = models.PositiveIntegerField()
    tasks_done = models.PositiveIntegerField(default=0)
    report = models.JSONField(null=True)
    state = models.CharField(
        max_length=10,
        choices={one: one for one in ("running", "done", "cancelled", "failed")},
        default="running",
    )
    error = models.TextField(blank=True)
    started_at = models.DateTimeField(auto_now_add=True)


class TaskResult(models.Model):
    """The trials of one finished task of an evaluation, kept until the report is written."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="results")
    number = models.PositiveIntegerField()
    trials = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "number"], name="one_result")]
