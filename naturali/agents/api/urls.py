from naturali.agents.api.agents import AgentApi
from naturali.agents.api.conversations import ConversationApi
from naturali.agents.api.providers import ProviderApi
from naturali.agents.api.tools import ToolApi
from naturali.api.views import route

urlpatterns = [
    *ProviderApi.routes("ai-providers"),
    *AgentApi.routes("agents", put=True),
    *ToolApi.routes("tools"),
    route("tools/<tool_id>/call", ToolApi, post="call"),
    *ConversationApi.routes("conversations"),
    route(
        "conversations/<conversation_id>/messages", ConversationApi, get="list_messages", post="add_message"
    ),
]
