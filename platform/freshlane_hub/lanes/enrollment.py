"""A lane's life: invited, enrolled, revoked."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.credentials import digest_of, new_secret
from freshlane_hub.errors import RefusedError
from freshlane_hub.lanes.models import Invitation, Lane
from freshlane_hub.releases.signing import public_key
from freshlane_protocol.enrollment import Enrollment, EnrollmentRequest

INVITATION_LIFE = timedelta(days=1)


def invite_lane(*, store: Store) -> str:
    return Invitation.issue(INVITATION_LIFE, store=store)


@transaction.atomic
def enroll_lane(request: EnrollmentRequest) -> Enrollment:
    invitation = Invitation.redeem(request.code)
    if invitation is None:
        raise RefusedError(
            "This code is wrong, used or expired. Make a new one with `freshlane lane invite`."
        )
    store = lock_store(invitation.store_id)
    token = new_secret()
    name = request.name or f"Lane {store.lanes.count() + 1}"
    lane = store.lanes.create(name=name, token_digest=digest_of(token))
    return Enrollment(
        lane=lane.pk, name=name, store=store.code, token=token, public_key=public_key()
    )


def revoke_lane(lane: Lane) -> None:
    Lane.objects.filter(pk=lane.pk, revoked_at=None).update(revoked_at=timezone.now())


def lane_with_token(token: str) -> Lane | None:
    lanes = Lane.objects.filter(token_digest=digest_of(token), revoked_at=None)
    return lanes.select_related("store").first()
