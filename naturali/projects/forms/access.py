from typing import Any

from django import forms

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import PEOPLE_ROLES, Actor, Role
from naturali.core.models import NAME_LENGTH
from naturali.projects.forms.roles import ROLE_HINTS, grantable_roles
from naturali.projects.models import ApiKey
from naturali.projects.services import keys
from naturali.web.forms import Cards, Form


class KeyForm(Form):
    name = forms.CharField(
        max_length=NAME_LENGTH, help_text="Say where it is used, such as “Website chat, production”."
    )
    role = forms.ChoiceField(initial=Role.AGENT, widget=Cards(ROLE_HINTS))
    agent_ids = forms.MultipleChoiceField(
        label="Only for these agents",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked it works for every agent, later ones too.",
    )

    show_when = {"agent_ids": f"role={Role.AGENT}"}

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        self.offer("role", grantable_roles(actor, sorted(Role, key=lambda role: role != Role.AGENT)))
        self.agents = {agent.id: agent for agent in visible(Agent, actor).only("name").order_by("name")}
        self.offer("agent_ids", [(agent.id, agent.name) for agent in self.agents.values()])

    def key_fields(self) -> dict[str, Any]:
        fields = dict(self.cleaned_data)
        agents = [self.agents[id] for id in fields.pop("agent_ids")]
        return fields | {"agents": agents or None}


class RoleForm(Form):
    role = forms.ChoiceField(initial=Role.REVIEWER, widget=Cards(ROLE_HINTS))

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        self.offer("role", grantable_roles(actor, PEOPLE_ROLES))


class InvitationForm(RoleForm):
    email = forms.EmailField()

    field_order = ["email", "role"]


class KeptKeysForm(Form):
    """An owner chooses among the keys that are about to be revoked. Anyone else only reads the list."""

    keep_key_ids = forms.MultipleChoiceField(
        label="Keys to keep",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="A key that you tick goes on working and becomes yours. They may still have a copy of it.",
    )

    def __init__(self, actor: Actor, user_id: str, lost: list[ApiKey], **options: Any) -> None:
        super().__init__(**options)
        self.lost = lost
        self.offer("keep_key_ids", [(key.id, f"{key.name} ({key.role}, …{key.token_hint})") for key in lost])
        if not (lost and keys.may_keep_keys(actor, user_id)):
            del self.fields["keep_key_ids"]
