"""Tells whether the database and the file storage belong together, and since when.

Both hold one random token, which is replaced regularly. A database that is empty, another hub's or
restored from before the last replacement lacks the token. It then starts a new claim, which covers
none of the files that are already there. Two that share a storage keep ending each other's claims.
"""

import logging
import uuid

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from freshlane_hub.storage.listing import files_under
from freshlane_hub.storage.models import Claim

logger = logging.getLogger(__name__)

_MARKERS = "claims"


def current_claim() -> Claim | None:
    """Return the database's claim, if the storage still holds its token."""
    claim = Claim.objects.first()
    return claim if claim and default_storage.exists(_marker(claim.token)) else None


def renew_claim() -> None:
    """Replace the token, and start a new claim if the storage lacked the old one."""
    token = uuid.uuid4().hex
    with transaction.atomic():
        claim = Claim.objects.select_for_update().first()
        default_storage.save(_marker(token), ContentFile(b"Freshlane replaces this file hourly.\n"))
        markers = dict(files_under(_MARKERS))
        written_at = markers.pop(_marker(token))
        if claim and _marker(claim.token) in markers:
            Claim.objects.update(token=token)
        else:
            if claim or markers:
                logger.warning(
                    "The database and the file storage were not last used together. "
                    "The files that are there now will never be deleted as orphans."
                )
            Claim.objects.all().delete()
            Claim.objects.create(pk=1, token=token, since=written_at)
    # Only after the commit, so that a worker which dies halfway leaves the claim standing.
    for name in markers:
        default_storage.delete(name)


def _marker(token: str) -> str:
    return f"{_MARKERS}/{token}"
