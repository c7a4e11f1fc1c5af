"""The page that shows what a store's model would answer for a photo."""

import base64
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from freshlane_hub.releases.trying import try_photo
from freshlane_vision.errors import FreshlaneError, PhotoError
from freshlane_vision.imaging.photos import decode_photo, encode_jpeg
from freshlane_web.forms import TryPhotoForm
from freshlane_web.requests import SignedInRequest


def try_a_photo(request: SignedInRequest) -> HttpResponse:
    """Show the form or, for a POST, the answer. The photo is neither kept nor learned from."""
    stores = request.user.visible_stores().exclude(release=None)
    if request.method != "POST":
        form = TryPhotoForm(stores, initial={"store": request.GET.get("store")})
        return render(request, "freshlane/try.html", {"form": form, "has_stores": stores.exists()})

    form = TryPhotoForm(stores, request.POST, request.FILES)
    context: dict[str, Any] = {"form": form, "has_stores": True}
    if form.is_valid():
        photo = form.cleaned_data["image"].read()
        try:
            context["answer"] = try_photo(store=form.cleaned_data["store"], photo=photo)
            # Sent back as a JPEG, because browsers cannot show every format that the hub reads.
            context["preview"] = base64.b64encode(encode_jpeg(decode_photo(photo))).decode()
        except PhotoError as error:
            form.add_error("image", f"The photo cannot be read: {error}.")
        except FreshlaneError as error:
            form.add_error(None, str(error))
    return render(request, f"freshlane/{'answer' if request.htmx else 'try'}.html", context)
