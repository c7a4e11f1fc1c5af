"""Lanes' invitations and tokens."""

import functools
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.credentials import digest_of
from freshlane_hub.lanes.models import Invitation, Lane

INVITATION_LIFE = timedelta(days=1)
TOKEN_LIFE = timedelta(days=30)


def invite_lane(*, store: Store) -> str:
    """Return a one-use code with which a lane can enrol in the store."""
    return Invitation.issue(INVITATION_LIFE, store=store)


def lane_with_token(token: str) -> Lane | None:
    """Return the lane that holds this token, or None.

    A lane that is rotating its token has two. The first use of the new one revokes the old one.
    """
    digest, lanes = digest_of(token), _authentication_query()
    with suppress(Lane.DoesNotExist):
        return lanes.get(token_digest=digest)
    lanes.filter(next_token_digest=digest).update(
        token_digest=digest, next_token_digest=None, token_due_at=timezone.now() + TOKEN_LIFE
    )
    return lanes.filter(token_digest=digest).first()


def is_token_due(lane: Lane, *, now: datetime) -> bool:
    """Return whether the lane should rotate its token.

    It should once the due date has passed, or if that is so far ahead that a wrong clock set it.
    """
    return not now < lane.token_due_at < now + 2 * TOKEN_LIFE


def ask_for_rotation(lane: Lane) -> None:
    """Make the lane's token due, so that it rotates it at its next contact."""
    Lane.objects.filter(pk=lane.pk).update(token_due_at=timezone.now())


@functools.cache
def _authentication_query() -> QuerySet[Lane]:
    """Return the query for authenticating a lane. It is cached, since every request runs it."""
    return (
        Lane.objects.filter(revoked_at=None)
        .select_related("store")
        .only(
            "mode",
            "enrolled_at",
            "token_due_at",
            "watermark",
            "synced_at",
            "clock_offset",
            "store__mode",
            "store__closed_at",
            "store__time_zone",
            "store__pictures_revision",
        )
        .annotate(released_model=F("store__release__model"))  # type: ignore[no-redef]
    )
