from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render

from freshlane_hub.events.models import Event
from freshlane_hub.learning.models import Example
from freshlane_web.forms import StoreChoice
from freshlane_web.requests import SignedInRequest

_SHOWN = 48


def recent_corrections(request: SignedInRequest) -> HttpResponse:
    stores = request.user.visible_stores()
    choice = StoreChoice(stores, request.GET)
    choice.is_valid()
    if store := choice.cleaned_data.get("store"):
        stores = stores.filter(pk=store.pk)
    labels = Example.objects.filter(withdrawn_at=None).select_related("prototype")
    corrections = (
        Event.objects.filter(store__in=stores, is_correction=True)
        .select_related("store", "lane")
        .prefetch_related(Prefetch("examples", labels, to_attr="labels"))
        .order_by("-pk")[:_SHOWN]
    )
    context = {"choice": choice, "corrections": corrections}
    return render(request, "freshlane/corrections.html", context)
