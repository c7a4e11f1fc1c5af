"""The form of the page that tries a photo. Other pages' forms call the REST API."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from freshlane_hub.chain.models import Store


class StoreField(forms.ModelChoiceField[Store]):
    """A choice of store, shown by name and sent by code."""

    def __init__(self, stores: QuerySet[Store], **options: Any) -> None:
        super().__init__(stores, to_field_name="code", **options)

    def label_from_instance(self, obj: Store) -> str:
        return obj.name


class TryPhotoForm(forms.Form):
    """A photo, and the store whose model is to recognise it."""

    image = forms.FileField(error_messages={"required": "Choose a photo."})

    def __init__(self, stores: QuerySet[Store], *data: Any, **options: Any) -> None:
        super().__init__(*data, **options)
        self.fields["store"] = StoreField(stores, empty_label=None)
