from django.contrib.auth.views import LogoutView
from django.urls import path

from naturali.projects.views import profile, projects, sign_in

urlpatterns = [
    path("", projects.start, name="start"),
    path("projects", projects.list_projects, name="projects"),
    path("projects/new", projects.new_project, name="project-new"),
    path("sign-in", sign_in.sign_in, name="sign-in"),
    path("sign-in/<str:token>", sign_in.sign_in_by_link, name="sign-in-link"),
    path("sign-out", LogoutView.as_view(next_page="sign-in"), name="sign-out"),
    path("invitations/<str:token>", sign_in.join, name="invitation"),
    path("account", profile.edit_profile, name="account"),
    path("account/password", profile.change_password, name="account-password"),
    path("account/keys", profile.list_keys, name="account-keys"),
    path("account/keys/<str:key_id>/delete", profile.delete_key, name="account-key-delete"),
]
