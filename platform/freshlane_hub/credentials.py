"""Secrets that the hub hands out. It keeps only their digests."""

import hashlib
import secrets
from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone


def new_secret() -> str:
    """Return 160 random bits as text."""
    # Hex, because a leading hyphen would read as an option on a command line.
    return secrets.token_hex(20)


def digest_of(secret: str) -> str:
    """Return a secret's SHA-256. A fast hash is enough for random secrets, unlike passwords."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class OneUseSecret(models.Model):
    """An abstract model for a secret that expires, and can be redeemed once."""

    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @classmethod
    def issue(cls, life: timedelta, **fields: object) -> str:
        """Save a new secret's digest with these fields, and return the secret."""
        secret = new_secret()
        expires_at = timezone.now() + life
        cls._default_manager.create(digest=digest_of(secret), expires_at=expires_at, **fields)
        return secret

    @classmethod
    def redeem(cls, secret: str) -> Self | None:
        """Mark a secret as used and return its row, or None if it is unknown, used or expired.

        The update is conditional, so only one of two concurrent callers succeeds.
        """
        now = timezone.now()
        matching = cls._default_manager.filter(digest=digest_of(secret))
        won = matching.filter(used_at=None, expires_at__gt=now).update(used_at=now)
        return matching.get() if won else None
