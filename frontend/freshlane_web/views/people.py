"""The pages of users, and the audit log."""

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from freshlane_hub.accounts.models import Role, User
from freshlane_hub.audit.log import entries_for
from freshlane_web.requests import (
    SignedInRequest,
    paginate,
    search_query,
    selected_store,
    store_choices,
)

_AUDIT_PAGE_SIZE = 100


def people(request: SignedInRequest) -> HttpResponse:
    """List the users whom the signed-in user manages."""
    if not request.user.is_senior:
        raise PermissionDenied
    users = request.user.manageable_users().filter(email__contains=search_query(request).lower())
    page = paginate(request, users.order_by("email").prefetch_related("regions", "stores"))
    return render(request, "freshlane/people.html", {"page": page})


def person(request: SignedInRequest, pk: int | None = None) -> HttpResponse:
    """Show the form that edits a user or, with no `pk`, invites one."""
    user = request.user
    if not user.is_senior:
        raise PermissionDenied
    shown = (
        User(role=Role.VIEWER) if pk is None else get_object_or_404(user.manageable_users(), pk=pk)
    )
    context = {
        "person": shown,
        "roles": Role.choices if user.is_administrator else Role.choices[2:],
        "regions": user.visible_regions() if user.is_administrator else user.regions.all(),
        "stores": user.visible_stores().order_by("name").values_list("code", "name"),
        "own_regions": set(shown.regions.values_list("pk", flat=True)) if pk else (),
        "own_stores": set(shown.stores.values_list("code", flat=True)) if pk else (),
    }
    return render(request, "freshlane/person.html", context)


def audit_log(request: SignedInRequest) -> HttpResponse:
    """List audit entries, newest first. It pages by id, since counting years of them is slow."""
    store, before = selected_store(request), request.GET.get("before", "")
    entries = entries_for(request.user)
    entries = entries.filter(store=store) if store else entries
    entries = (
        entries.filter(pk__lt=int(before)) if before.isdecimal() and len(before) < 19 else entries
    )
    shown = list(entries[: _AUDIT_PAGE_SIZE + 1])
    context = {
        "entries": shown[:_AUDIT_PAGE_SIZE],
        "older": shown[-2].pk if len(shown) > _AUDIT_PAGE_SIZE else None,
        "store": store,
        "stores": store_choices(request),
    }
    return render(request, "freshlane/audit.html", context)
