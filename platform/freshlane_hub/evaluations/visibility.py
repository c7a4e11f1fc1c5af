"""Which evaluations a person may read."""

from django.db.models import QuerySet

from freshlane_hub.accounts.models import User
from freshlane_hub.evaluations.models import Evaluation


def evaluations_for(user: User) -> QuerySet[Evaluation]:
    """Return the evaluations whose stores the user may all see, newest first."""
    evaluations = Evaluation.objects.defer("examples", "report").order_by("-pk")
    return evaluations.exclude(stores__in=user.hidden_stores())
