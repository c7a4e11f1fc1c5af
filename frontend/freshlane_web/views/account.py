from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from freshlane_hub.accounts.people import redeem_sign_in_secret
from freshlane_hub.events.models import Event
from freshlane_web.requests import SignedInRequest

_CAME_BY_LINK = "came_by_link"


@login_not_required
@never_cache
@require_GET
def follow_sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    user = redeem_sign_in_secret(secret)
    if user is None:
        if request.user.is_authenticated:
            return redirect("stores")
        return render(request, "freshlane/sign_in.html", {"link_is_spent": True}, status=403)
    login(request, user)
    request.session[_CAME_BY_LINK] = True
    is_trading = Event.objects.filter(store__in=user.visible_stores()).exists()
    return redirect("stores" if is_trading else "try")


def set_password(request: SignedInRequest) -> HttpResponse:
    """Someone who came by a link may have lost their password, so is not asked for it."""
    form_class = SetPasswordForm if request.session.get(_CAME_BY_LINK) else PasswordChangeForm
    form = form_class(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(_CAME_BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("stores")
    return render(request, "freshlane/password.html", {"form": form})
