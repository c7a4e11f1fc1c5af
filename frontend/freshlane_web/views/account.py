"""Signing in, by password or by link, and setting a password."""

from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from freshlane_hub.accounts.links import mail_link
from freshlane_hub.accounts.models import ApiToken, User
from freshlane_hub.accounts.people import redeem_sign_in_secret
from freshlane_hub.accounts.throttling import clear_attempts, record_attempt
from freshlane_hub.audit.log import Actor
from freshlane_hub.events.models import Event
from freshlane_hub.use_cases.people import change_password, issue_link
from freshlane_web.requests import SignedInRequest

_CAME_BY_LINK = "came_by_link"


class SignInView(LoginView):
    """Signs a person in by password, unless they have had too many attempts."""

    template_name = "freshlane/sign_in.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        keys = _attempt_keys(request, request.POST.get("username", ""))
        if not record_attempt(**keys):
            return render(request, self.template_name, {"is_throttled": True}, status=429)
        response = super().post(request, *args, **kwargs)
        if response.status_code == HTTPStatus.FOUND:
            clear_attempts(**keys)
        return response


@login_not_required
def lost_password(request: HttpRequest) -> HttpResponse:
    """Mail a sign-in link. The reply is the same whether or not the address is known."""
    email = request.POST.get("email", "").strip().lower()
    if (
        settings.MAILERS
        and email.isprintable()
        and email
        and record_attempt(**_attempt_keys(request, email))
    ):
        for user in User.objects.filter(email=email, is_active=True):
            hub_address = request.build_absolute_uri("/")
            mail_link(
                user, issue_link(user, hub_address=hub_address, by=Actor("lost password page"))
            )
    context = {"has_mail": bool(settings.MAILERS), "is_sent": bool(email)}
    return render(request, "freshlane/lost_password.html", context)


@login_not_required
@never_cache
@require_GET
def follow_sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Spend a link, and sign its person in."""
    user = redeem_sign_in_secret(secret)
    if user is None:
        if request.user.is_authenticated:
            return redirect("overview")
        return render(request, "freshlane/sign_in.html", {"link_is_spent": True}, status=403)
    login(request, user)
    request.session[_CAME_BY_LINK] = True
    is_trading = Event.objects.filter(store__in=user.visible_stores()).exists()
    return redirect("overview" if is_trading else "try")


def set_password(request: SignedInRequest) -> HttpResponse:
    """Set the user's password. One who came by a link is not asked for the old one."""
    form_class = SetPasswordForm if request.session.get(_CAME_BY_LINK) else PasswordChangeForm
    form = form_class(request.user, request.POST or None)
    if form.is_valid():
        user = request.user
        change_password(user, password=form.cleaned_data["new_password1"], by=Actor(user.email))
        update_session_auth_hash(request, user)
        request.session.pop(_CAME_BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("overview")
    token = ApiToken.objects.filter(user=request.user).first()
    return render(request, "freshlane/password.html", {"form": form, "token": token})


def _attempt_keys(request: HttpRequest, email: str) -> dict[str, str]:
    """Return the email and network address by which attempts are counted."""
    # Behind the TLS proxy, the last address in its header is the one that it saw itself.
    forwarded = (
        request.headers.get("X-Forwarded-For", "") if settings.SECURE_PROXY_SSL_HEADER else ""
    )
    return {
        "email": email,
        "address": forwarded.rpartition(",")[2].strip() or request.META["REMOTE_ADDR"],
    }
