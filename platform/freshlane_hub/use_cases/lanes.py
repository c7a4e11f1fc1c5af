"""Inviting, enrolling, changing and revoking lanes."""

from django.db import transaction
from django.utils import timezone

from freshlane_hub.audit.log import Actor, audit, audit_edit
from freshlane_hub.chain.models import Store
from freshlane_hub.chain.stores import lock_store
from freshlane_hub.credentials import digest_of, new_secret
from freshlane_hub.errors import RefusedError
from freshlane_hub.lanes.enrollment import TOKEN_LIFE, ask_for_rotation, invite_lane
from freshlane_hub.lanes.models import Invitation, Lane
from freshlane_hub.releases.signing import public_key
from freshlane_protocol.enrollment import Enrollment, EnrollmentRequest


@transaction.atomic
def issue_invitation(store: Store, *, by: Actor) -> str:
    """Return a code with which one lane can enrol."""
    audit(f"Invited a lane to {store.name}.", by=by, stores=[store])
    return invite_lane(store=store)


@transaction.atomic
def enroll_lane(request: EnrollmentRequest) -> Enrollment:
    """Trade an invitation's code for a new lane's credentials."""
    invitation = Invitation.redeem(request.code)
    if invitation is None:
        raise RefusedError(
            "This code is wrong, used or expired. Make a new one with `freshlane lane invite`."
        )
    store = lock_store(invitation.store_id)
    token = new_secret()
    name = request.name or f"Lane {store.lanes.count() + 1}"
    lane = store.lanes.create(
        name=name, token_digest=digest_of(token), token_due_at=timezone.now() + TOKEN_LIFE
    )
    return Enrollment(
        lane=lane.pk, name=name, store=store.code, token=token, public_key=public_key()
    )


def issue_next_token(lane: Lane) -> str:
    """Return a new token for the lane. Its current one works until the new one is first used."""
    token = new_secret()
    Lane.objects.filter(pk=lane.pk).update(next_token_digest=digest_of(token))
    return token


@transaction.atomic
def change_lane(lane: Lane, *, by: Actor, **changes: object) -> Lane:
    """Change a lane's name or mode. Other columns are not written: its heartbeats own them."""
    row = Lane.objects.filter(pk=lane.pk)
    old = row.select_for_update(no_key=True).values("name", "mode").get()
    row.update(**changes)
    audit_edit(lane, old=old, new=changes, by=by, stores=[lane.store])
    return row.get()


@transaction.atomic
def revoke_lane(lane: Lane, *, by: Actor) -> None:
    """End a lane's token. Its events stay."""
    old, new = {"revoked_at": lane.revoked_at}, {"revoked_at": lane.revoked_at or timezone.now()}
    Lane.objects.filter(pk=lane.pk, revoked_at=None).update(**new)
    audit(f"Revoked {lane}.", by=by, stores=[lane.store], old=old, new=new)


@transaction.atomic
def request_token_rotation(lane: Lane, *, by: Actor) -> None:
    """Have a lane change its token at its next contact."""
    ask_for_rotation(lane)
    audit(f"Asked {lane} to change its token.", by=by, stores=[lane.store])
