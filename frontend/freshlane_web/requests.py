from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from freshlane_hub.accounts.models import User


class SignedInRequest(HttpRequest):
    """What a view gets once the middleware has run."""

    user: User
    htmx: HtmxDetails
