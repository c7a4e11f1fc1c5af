"""Sign-in links, for invitations and lost passwords."""

import logging

from django.conf import settings
from django.core.mail import send_mail
from django.urls import reverse

from freshlane_hub.accounts.models import User
from freshlane_hub.accounts.people import issue_sign_in_secret

logger = logging.getLogger(__name__)


def sign_in_link(user: User, hub_address: str) -> str:
    """Issue a one-use sign-in secret, and return the link that holds it."""
    return hub_address.rstrip("/") + reverse("sign-in-link", args=[issue_sign_in_secret(user)])


def mail_link(user: User, link: str) -> bool:
    """Email a sign-in link. Return False if there is no mail server, or sending fails."""
    if not settings.MAILERS:
        return False
    body = f"This link signs you in to Freshlane. It works once, within a day.\n\n{link}\n"
    try:
        send_mail("Sign in to Freshlane", body, None, [user.email])
    except OSError as error:
        logger.warning("A sign-in link could not be mailed: %s", error)
        return False
    return True
