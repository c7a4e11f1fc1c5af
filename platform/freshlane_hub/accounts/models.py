"""Users, their roles and their credentials."""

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
    """Looks users up by email, whatever its case."""

    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(email=(username or "").lower())


class User(AbstractBaseUser):
    """A person who uses the dashboard or the API, with a role in some regions and stores."""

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
    def is_senior(self) -> bool:
        """Whether the user's role allows opening stores and inviting people."""
        return self.role in (Role.ADMINISTRATOR, Role.REGIONAL_MANAGER)

    @property
    def may_write(self) -> bool:
        return self.role != Role.VIEWER

    def visible_stores(self) -> QuerySet[Store]:
        """Return the stores that the user may see. Every page and endpoint filters by these."""
        if self.is_administrator:
            return Store.objects.all()
        return Store.objects.filter(Q(region__in=self.regions.all()) | Q(pk__in=self.stores.all()))

    def hidden_stores(self) -> QuerySet[Store]:
        """Return the stores that the user may not see.

        A row that spans several stores, such as a rollout, is hidden if it has any of these.
        """
        return Store.objects.exclude(pk__in=self.visible_stores())

    def visible_regions(self) -> QuerySet[Region]:
        """Return the user's own regions, and the regions of their own stores."""
        if self.is_administrator:
            return Region.objects.all()
        return Region.objects.filter(
            Q(pk__in=self.regions.all()) | Q(pk__in=self.stores.values("region"))
        )

    def manages_region(self, name: str) -> bool:
        """Return whether the user may open and close stores in this region."""
        is_theirs = self.regions.filter(name__iexact=name.strip()).exists()
        return self.is_administrator or (self.role == Role.REGIONAL_MANAGER and is_theirs)

    def manageable_users(self) -> QuerySet[User]:
        """Return the users whom this one may edit.

        An administrator may edit anyone. A regional manager may edit store managers and viewers who
        have access to some of that manager's stores, and to no others.
        """
        if self.is_administrator:
            return User.objects.all()
        if self.role != Role.REGIONAL_MANAGER:
            return User.objects.none()
        juniors = User.objects.filter(role__in=[Role.STORE_MANAGER, Role.VIEWER])
        ours = Q(stores__in=self.visible_stores()) | Q(regions__in=self.regions.all())
        others = Region.objects.exclude(pk__in=self.regions.all())
        beyond = User.objects.filter(Q(stores__in=self.hidden_stores()) | Q(regions__in=others))
        return juniors.filter(pk__in=User.objects.filter(ours)).exclude(pk__in=beyond)


class SignInLink(OneUseSecret):
    """The one-use secret of a link that signs a user in."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")


class ApiToken(models.Model):
    """The digest of a user's API token. A user has at most one."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now=True)


class SignInAttempt(models.Model):
    """One sign-in attempt, counted against an email or an IP address for throttling."""

    key = models.CharField(max_length=64, db_index=True, help_text="Of an email or an address.")
    made_at = models.DateTimeField(auto_now_add=True)
