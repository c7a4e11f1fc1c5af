"""Slows the guessing of passwords. The count is in the database, so every web process shares it."""

import unicodedata
from datetime import datetime, timedelta

from django.utils import timezone

from freshlane_hub.accounts.models import SignInAttempt
from freshlane_hub.credentials import digest_of

WINDOW = timedelta(minutes=15)
TRIES_PER_EMAIL = 10
TRIES_PER_ADDRESS = 100


def record_attempt(*, email: str, address: str) -> bool:
    """Record a sign-in attempt, and return whether its email and address are within their limits.

    The attempt is saved before the count is read, so that concurrent guesses cannot all pass.
    """
    since = timezone.now() - WINDOW
    for key, limit in ((digest_of(address), TRIES_PER_ADDRESS), (_key_of(email), TRIES_PER_EMAIL)):
        attempt = SignInAttempt.objects.create(key=key)
        if SignInAttempt.objects.filter(key=key, made_at__gt=since).count() > limit:
            attempt.delete()
            return False
    return True


def clear_attempts(*, email: str, address: str) -> None:
    """Clear an email's attempts after a successful sign-in, and one attempt of its address.

    An office shares one address, so only failures should count against it.
    """
    SignInAttempt.objects.filter(key=_key_of(email)).delete()
    if latest := SignInAttempt.objects.filter(key=digest_of(address)).last():
        latest.delete()


def prune_attempts(*, now: datetime) -> None:
    """Delete the attempts that are too old to count."""
    SignInAttempt.objects.filter(made_at__lt=now - WINDOW).delete()


def _key_of(email: str) -> str:
    return digest_of(f"email {unicodedata.normalize('NFKC', email).strip().lower()}")
