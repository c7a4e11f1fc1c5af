"""Adds users, and issues and checks their sign-in secrets and API tokens."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction

from freshlane_hub.accounts.models import ApiToken, Role, SignInLink, User
from freshlane_hub.chain.models import Region, Store
from freshlane_hub.credentials import digest_of, new_secret
from freshlane_hub.errors import RefusedError

SIGN_IN_LINK_LIFE = timedelta(days=1)


@transaction.atomic
def invite_user(
    *,
    email: str,
    role: str | None = None,
    regions: Sequence[Region] = (),
    stores: Sequence[Store] = (),
) -> User:
    """Add a user or, if the email is known, update the role and access that are passed.

    With no role, the hub's first user is an administrator and any later one a viewer.
    """
    email = email.strip().lower()
    user = User.objects.filter(email=email).first()
    if user is None:
        user = User(email=email, role=Role.VIEWER if User.objects.exists() else Role.ADMINISTRATOR)
        user.set_unusable_password()
    user.role = role or user.role
    user.full_clean()
    user.save()
    if regions or stores:
        user.regions.set(regions)
        user.stores.set(stores)
    return user


def issue_sign_in_secret(user: User) -> str:
    return SignInLink.issue(SIGN_IN_LINK_LIFE, user=user)


def redeem_sign_in_secret(secret: str) -> User | None:
    """Use up a sign-in secret, and return its user if it is valid and they are active."""
    link = SignInLink.redeem(secret)
    return link.user if link and link.user.is_active else None


def issue_api_token(*, email: str) -> str:
    """Return a new API token for a user. Their earlier one stops working."""
    user = User.objects.filter(email=email.strip().lower()).first()
    if user is None:
        raise RefusedError(f"There is no user {email!r}. Add one with `freshlane user invite`.")
    token = new_secret()
    ApiToken.objects.update_or_create(user=user, defaults={"digest": digest_of(token)})
    return token


def revoke_api_token(user: User) -> None:
    ApiToken.objects.filter(user=user).delete()


def user_with_token(token: str) -> User | None:
    """Return the active user who holds this API token, or None."""
    tokens = ApiToken.objects.filter(digest=digest_of(token), user__is_active=True)
    found = tokens.select_related("user").first()
    return found.user if found else None
