from django.urls import path

from naturali.agents.views import providers
from naturali.projects.views import audit, general, keys, people, secrets

app_name = "settings"
urlpatterns = [
    path("settings", general.edit_project, name="general"),
    path("settings/delete", general.delete_project, name="delete"),
    path("settings/people", people.list_people, name="people"),
    path("settings/people/<str:user_id>", people.change_role, name="member"),
    path("settings/people/<str:user_id>/demote", people.demote_member, name="member-demote"),
    path("settings/people/<str:user_id>/remove", people.remove_member, name="member-remove"),
    path(
        "settings/invitations/<str:invitation_id>/revoke", people.revoke_invitation, name="invitation-revoke"
    ),
    path("settings/keys", keys.list_keys, name="keys"),
    path("settings/keys/<str:key_id>/delete", keys.delete_key, name="key-delete"),
    path("settings/secrets", secrets.list_secrets, name="secrets"),
    path("settings/secrets/new", secrets.new_secret, name="secret-new"),
    path("settings/secrets/<str:secret_id>", secrets.edit_secret, name="secret"),
    path("settings/secrets/<str:secret_id>/delete", secrets.delete_secret, name="secret-delete"),
    path("settings/providers", providers.list_providers, name="providers"),
    path("settings/providers/new", providers.new_provider, name="provider-new"),
    path("settings/providers/<str:provider_id>", providers.edit_provider, name="provider"),
    path("settings/providers/<str:provider_id>/test", providers.try_provider, name="provider-test"),
    path("settings/providers/<str:provider_id>/delete", providers.delete_provider, name="provider-delete"),
    path("settings/audit", audit.list_events, name="audit"),
]
