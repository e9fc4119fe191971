from naturali.api.views import route
from naturali.site.api.access import ApiKeyApi, MemberApi, SecretApi
from naturali.site.api.agents import AgentApi
from naturali.site.api.conversations import ConversationApi
from naturali.site.api.generations import GenerationApi, TraceApi
from naturali.site.api.providers import ProviderApi
from naturali.site.api.tools import ToolApi

urlpatterns = [
    *MemberApi.routes("members"),
    *ApiKeyApi.routes("api-keys", omit=["retrieve", "update"]),
    *SecretApi.routes("secrets"),
    *ProviderApi.routes("ai-providers"),
    *AgentApi.routes("agents", put=True),
    *ToolApi.routes("tools"),
    route("tools/<tool_id>/call", ToolApi, post="call"),
    *ConversationApi.routes("conversations"),
    route(
        "conversations/<conversation_id>/messages", ConversationApi, get="list_messages", post="add_message"
    ),
    route("generations", GenerationApi, get="list_all"),
    route("generations/<generation_id>", GenerationApi, get="retrieve"),
    route("generations/<generation_id>/transcript", GenerationApi, get="transcript"),
    route("traces", TraceApi, get="list_all"),
    route("traces/<trace_id>", TraceApi, get="retrieve"),
]
