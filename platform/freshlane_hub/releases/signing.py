"""The key with which the hub signs models."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings

from freshlane_hub.errors import RefusedError
from freshlane_hub.releases.models import SigningKey
from freshlane_vision.models.manifest import public_key_of


def signing_key() -> Ed25519PrivateKey:
    """Return the hub's private key, after checking it against the public key in the database.

    The first call saves that public key. A later mismatch means that this process was given the
    wrong data folder, and so lacks the hub's files too.
    """
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(settings.FRESHLANE_SIGNING_KEY))
    ours = public_key_of(key)
    pinned, _ = SigningKey.objects.get_or_create(pk=1, defaults={"public_key": ours})
    if pinned.public_key != ours:
        raise RefusedError(
            f"{settings.FRESHLANE_DATA_DIR} is not this hub's data folder: it holds another "
            "signing key. Set FRESHLANE_DATA_DIR to the folder that the database began with."
        )
    return key


def public_key() -> str:
    return public_key_of(signing_key())
