from naturali.api.views import route
from naturali.projects.api.access import ApiKeyApi, MemberApi, SecretApi
from naturali.projects.api.erasing import EraseApi
from naturali.projects.api.projects import ProjectApi

outside_a_project = ProjectApi.routes("projects")

urlpatterns = [
    *MemberApi.routes("members"),
    *ApiKeyApi.routes("api-keys", omit=["retrieve", "update"]),
    *SecretApi.routes("secrets"),
    route("end-users/erase", EraseApi, post="erase"),
]
