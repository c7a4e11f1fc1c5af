from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings

from freshlane_vision.models.manifest import public_key_of


def signing_key() -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(settings.FRESHLANE_SIGNING_KEY))


def public_key() -> str:
    return public_key_of(signing_key())
