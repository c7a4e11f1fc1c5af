"""Inviting people, changing what they may do, and issuing their credentials."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from freshlane_hub.accounts.links import sign_in_link
from freshlane_hub.accounts.models import User
from freshlane_hub.accounts.people import invite_user, issue_api_token, revoke_api_token
from freshlane_hub.audit.log import Actor, audit, audit_edit
from freshlane_hub.chain.models import Region, Store
from freshlane_hub.errors import RefusedError


@transaction.atomic
def grant_access(
    *, email: str, role: str | None, regions: Sequence[Region], stores: Sequence[Store], by: Actor
) -> User:
    """Add or change a user, with no limit on what is granted. It is for the command line."""
    earlier = User.objects.filter(email=email.strip().lower()).first()
    old = _access_of(earlier) if earlier else None
    user = invite_user(email=email, role=role, regions=regions, stores=stores)
    if old != _access_of(user):
        _audit_access(user, old=old, by=by)
    return user


@transaction.atomic
def save_user(
    user: User,
    *,
    manager: User,
    by: Actor,
    regions: Sequence[Region] | None = None,
    stores: Sequence[Store] | None = None,
    **fields: object,
) -> User:
    """Add or change a person. No one may grant more than they have, or lock themselves out."""
    old = _access_of(user) if user.pk else None
    for name, value in fields.items():
        setattr(user, name, value)
    if user == manager and (user.role != manager.role or not user.is_active):
        raise RefusedError("Ask another administrator to change your own role or access.")
    user.email = user.email.strip().lower()
    if user.pk is None:
        user.set_unusable_password()
    user.full_clean()
    user.save()
    if regions is not None:
        user.regions.set(regions)
    if stores is not None:
        user.stores.set(stores)
    if not manager.manageable_users().filter(pk=user.pk).exists():
        raise RefusedError("You may look after store managers and viewers of your own stores only.")
    _audit_access(user, old=old, by=by)
    return user


@transaction.atomic
def invite_person(*, manager: User, hub_address: str, by: Actor, **fields: Any) -> tuple[User, str]:
    """Add a person as `save_user` does, and return them with their first sign-in link."""
    user = save_user(User(), manager=manager, by=by, **fields)
    return user, issue_link(user, hub_address=hub_address, by=by)


@transaction.atomic
def issue_link(user: User, *, hub_address: str, by: Actor) -> str:
    """Return a link that signs a person in once."""
    audit(f"Made a sign-in link for {user.email}.", by=by)
    return sign_in_link(user, hub_address)


@transaction.atomic
def change_password(user: User, *, password: str, by: Actor) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    audit("Set a new password.", by=by)


@transaction.atomic
def replace_token(*, email: str, by: Actor) -> str:
    """Return a new API token for a person. Their earlier one stops working."""
    token = issue_api_token(email=email)
    audit(f"Made a new API token for {email}.", by=by)
    return token


@transaction.atomic
def revoke_token(user: User, *, by: Actor) -> None:
    revoke_api_token(user)
    audit(f"Revoked the API token of {user.email}.", by=by)


def _access_of(user: User) -> dict[str, object]:
    """Return what the audit log records of a user."""
    return {
        "email": user.email,
        "role": user.role,
        "is_active": user.is_active,
        "regions": [region.name for region in user.regions.all()],
        "stores": [store.code for store in user.stores.all()],
    }


def _audit_access(user: User, *, old: dict[str, object] | None, by: Actor) -> None:
    if old is None:
        audit(f"Invited {user.email} ({user.role}).", by=by, new=_access_of(user))
    else:
        audit_edit(old["email"], old=old, new=_access_of(user), by=by)
