from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from naturali.core import clock
from naturali.core.actor import Role
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH, EditableModel, ProjectModel, PublicModel
from naturali.masking.kinds import KINDS, default_kinds


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def create_superuser(self, email: str, password: str | None = None) -> "User":
        """For `manage.py createsuperuser`."""
        user = self.model(email=email.lower(), is_superadmin=True, is_verified=True)
        user.set_password(password)
        user.save()
        return user


class User(PublicModel, AbstractBaseUser):
    class Theme(models.TextChoices):
        SYSTEM = "system"
        LIGHT = "light"
        DARK = "dark"

    class Emails(models.TextChoices):
        AT_ONCE = "at_once", "At once"
        DIGEST = "digest", "A daily digest"
        NEVER = "never", "Nothing"

    id_prefix = "user"
    USERNAME_FIELD = "email"

    email = models.EmailField(unique=True)  # always lower case
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    is_superadmin = models.BooleanField(default=False)
    is_verified = models.BooleanField(default=False)  # the operator or their provider vouched for the address
    theme = models.CharField(max_length=10, choices=Theme, default=Theme.SYSTEM)
    shortcuts_enabled = models.BooleanField(default=True)
    emails = models.CharField(max_length=10, choices=Emails, default=Emails.AT_ONCE)

    objects: ClassVar[UserManager] = UserManager()

    def __str__(self) -> str:
        return self.name or self.email


class Identity(models.Model):
    """Who an account is at the OpenID Connect provider. An address can pass to someone else; a subject cannot."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    issuer = models.TextField()
    subject = models.CharField(
        max_length=255, blank=True
    )  # empty: the operator lets the address decide again
    confirmed_at = models.DateTimeField(default=clock.now)  # the last sign-in there that was admitted here

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["issuer", "subject"], condition=~models.Q(subject=""), name="one_account_per_subject"
            )
        ]


def validate_kinds(kinds: object) -> None:
    if not isinstance(kinds, list) or any(kind not in list(KINDS) for kind in kinds):
        raise ValidationError(f"Give a list of these: {', '.join(KINDS)}.")


class Project(PublicModel):
    id_prefix = "proj"

    name = models.CharField(max_length=NAME_LENGTH)
    is_demo = models.BooleanField(default=False)
    judge_sample_rate = models.FloatField(
        default=1.0, validators=[MinValueValidator(0), MaxValueValidator(1)]
    )
    synthesis_adds_rules = models.BooleanField(default=False)
    trace_retention_days = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(36500)]
    )
    masked_kinds = models.JSONField(default=default_kinds, blank=True, validators=[validate_kinds])

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    is_pending = models.BooleanField(default=False)  # grants nothing until the project's invitation is used
    group = models.CharField(
        max_length=255, blank=True
    )  # the provider's group that gave the role, if one did
    role_by_hand = models.CharField(
        max_length=10, choices=Role, blank=True
    )  # what is left without that group
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership_per_user")]


class ApiKey(PublicModel):
    """Bound to a project and a role, or to an account, whose memberships it then follows."""

    id_prefix = "key"

    name = models.CharField(max_length=NAME_LENGTH)
    token_hash = models.CharField(max_length=64, unique=True)
    token_hint = models.CharField(max_length=4)  # the last characters, to tell keys apart
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    role = models.CharField(max_length=10, choices=Role, blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="api_keys")
    last_used_at = models.DateTimeField(null=True, blank=True)

    # The agents that an `agent` key is limited to. Null is all; deleting the last one leaves an empty list.
    agent_ids = models.JSONField(null=True, blank=True)

    # Of a project key. The name is copied, as its maker may be a key that is later revoked.
    created_by = models.CharField(max_length=ID_LENGTH, blank=True)  # the id of a person or of a project key
    created_by_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    # The person whose leaving ends the key: who made it or the key that made it, or the owner who kept it.
    keeper = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        verbose_name = "API key"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(project__isnull=True, user__isnull=False, role="")
                | (models.Q(project__isnull=False, user__isnull=True) & ~models.Q(role="")),
                name="key_has_a_project_and_role_or_a_user",
            ),
            models.CheckConstraint(
                condition=models.Q(agent_ids__isnull=True) | models.Q(role=Role.AGENT),
                name="only_an_agent_key_is_limited",
            ),
        ]

    def __str__(self) -> str:
        return self.name


class SignInLink(models.Model):
    """Deleted when it is used."""

    token_hash = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class Invitation(ProjectModel):
    """Deleted when it is accepted or revoked. Every pending membership has one, though it may have expired."""

    id_prefix = "inv"

    email = models.EmailField()
    role = models.CharField(max_length=10, choices=Role)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    invited_by = models.CharField(max_length=ID_LENGTH)  # the id of a person or of a project key

    def __str__(self) -> str:
        return self.email

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= clock.now()


class Secret(EditableModel):
    id_prefix = "sec"

    name = models.CharField(max_length=NAME_LENGTH)
    encrypted_value = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="secret_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class AuditEvent(models.Model):
    """Names are copied, so that a line stays readable after its actor or target is gone."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    action = models.CharField(max_length=64)  # noun.verb, such as "agent.created"
    actor_kind = models.CharField(max_length=10)
    actor_id = models.CharField(max_length=NAME_LENGTH)
    actor_name = models.CharField(max_length=NAME_LENGTH)
    target_id = models.CharField(max_length=ID_LENGTH, db_index=True)
    target_name = models.CharField(max_length=NAME_LENGTH)
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        indexes = [models.Index(fields=["project", "-id"], name="audit_newest")]
