from naturali.api.views import route
from naturali.site.doors.gateway.views import GatewayApi
from naturali.site.doors.hosted import HostedApi
from naturali.site.doors.turns_api import TurnsApi

urlpatterns = [
    route("agents/<agent_id>/generate", HostedApi, post="generate"),
    route("agents/<agent_id>/generate/<generation_id>/tool-outputs", HostedApi, post="submit_outputs"),
    route("conversations/<conversation_id>/generate", HostedApi, post="generate_in_conversation"),
    route("agents/<agent_id>/openai/chat/completions", GatewayApi, post="complete"),
    route("agents/<agent_id>/openai/models", GatewayApi, get="list_models"),
    route("turns", TurnsApi, post="begin"),
    route("turns/<generation_id>/tool-calls", TurnsApi, post="check_call"),
    route("turns/<generation_id>/tool-results", TurnsApi, post="report_result"),
    route("turns/<generation_id>/complete", TurnsApi, post="complete"),
]
