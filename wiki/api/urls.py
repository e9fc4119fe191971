from django.urls import URLPattern

from naturali.api.views import route
from wiki.api import trials
from wiki.api.views import PageApi, RevisedApi, RuleApi, SpaceApi
from wiki.transfer import api as transfer


def _revised_routes(prefix: str, view: type[RevisedApi]) -> list[URLPattern]:
    item = f"{prefix}/<{view.id_parameter()}>"
    return [
        *view.routes(prefix),
        route(f"{item}/supersede", view, post="supersede"),
        route(f"{item}/restore", view, post="restore"),
        route(f"{item}/revisions", view, get="revisions"),
    ]


urlpatterns = [
    # Fixed paths under rules/ come first, or they would be read as a rule's id.
    *trials.urlpatterns,
    *transfer.urlpatterns,
    *SpaceApi.routes("spaces"),
    *_revised_routes("pages", PageApi),
    *_revised_routes("rules", RuleApi),
]
