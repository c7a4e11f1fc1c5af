from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models import Q, QuerySet

from freshlane_hub.chain.models import Region, Store
from freshlane_hub.credentials import OneUseSecret


class Role(models.TextChoices):
    ADMINISTRATOR = "administrator"
    REGIONAL_MANAGER = "regional-manager"
    STORE_MANAGER = "store-manager"
    VIEWER = "viewer"


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())


class User(AbstractBaseUser):
    email = models.EmailField(unique=True, help_text="In lower case.")
    role = models.CharField(max_length=20, choices=Role)
    regions = models.ManyToManyField(Region, blank=True, related_name="+")
    stores = models.ManyToManyField(Store, blank=True, related_name="+")
    is_active = models.BooleanField(default=True)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"

    @property
    def is_administrator(self) -> bool:
        return self.role == Role.ADMINISTRATOR

    @property
    def may_write(self) -> bool:
        return self.role != Role.VIEWER

    def visible_stores(self) -> QuerySet[Store]:
        """Every page and endpoint starts from these."""
        if self.is_administrator:
            return Store.objects.all()
        return Store.objects.filter(Q(region__in=self.regions.all()) | Q(pk__in=self.stores.all()))


class SignInLink(OneUseSecret):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")


class ApiToken(models.Model):
    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now=True)
