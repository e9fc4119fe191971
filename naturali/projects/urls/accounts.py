from django.urls import path

from naturali.projects.views import profile, projects, sessions, sign_in, single_sign_on

urlpatterns = [
    path("", projects.start, name="start"),
    path("projects", projects.list_projects, name="projects"),
    path("projects/new", projects.new_project, name="project-new"),
    path("sign-in", sign_in.sign_in, name="sign-in"),
    path("sign-in/<str:token>", sign_in.sign_in_by_link, name="sign-in-link"),
    path("sign-out", sessions.sign_out, name="sign-out"),
    path("sso/start", single_sign_on.start, name="sso-start"),
    path("sso/callback", single_sign_on.callback, name="sso-callback"),
    path("sso/confirm", single_sign_on.confirm, name="sso-confirm"),
    path("invitations/<str:token>", sign_in.join, name="invitation"),
    path("account", profile.edit_profile, name="account"),
    path("account/password", profile.change_password, name="account-password"),
    path("account/keys", profile.list_keys, name="account-keys"),
    path("account/keys/<str:key_id>/delete", profile.delete_key, name="account-key-delete"),
]
