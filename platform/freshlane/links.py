from django.urls import reverse

from freshlane.data_folder import hub_address
from freshlane_hub.accounts.models import User
from freshlane_hub.accounts.people import issue_sign_in_secret


def sign_in_link(user: User) -> str:
    return hub_address() + reverse("sign-in-link", args=[issue_sign_in_secret(user)])
