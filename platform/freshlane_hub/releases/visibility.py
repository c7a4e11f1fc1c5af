"""Which rollouts a person may read."""

from django.db.models import QuerySet

from freshlane_hub.accounts.models import User
from freshlane_hub.releases.models import Rollout


def rollouts_for(user: User) -> QuerySet[Rollout]:
    """Return the rollouts whose stores the user may all see, newest first."""
    return Rollout.objects.exclude(stores__in=user.hidden_stores()).order_by("-pk")
