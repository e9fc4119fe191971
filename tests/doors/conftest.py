import openai
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState

from tests.support.server import TLS
from tests.support.turns import SHOP_TOOLS


@pytest.fixture
def client(http, installation, model):
    provider = {"name": "Scripted", "provider": "custom", "default_model": "m", "base_url": model.url}
    agent = http.post(
        "agents", json={"ai_provider_id": http.post("ai-providers", json=provider).json()["id"]}
    )
    base_url = f"{http.base_url}agents/{agent.json()['id']}/openai"
    http_client = openai.DefaultHttpxClient(verify=TLS)
    with openai.OpenAI(
        base_url=base_url, api_key=installation.token, max_retries=0, http_client=http_client
    ) as client:
        yield client


@pytest.fixture(params=["whole", "streamed"])
def ask(request, client):
    """Sends the messages and appends the answer to them, as an agent's loop does."""

    def ask(messages, **options):
        options = {"model": "gpt-x", "messages": messages, "tools": SHOP_TOOLS, "user": "ana", **options}
        if request.param == "whole":
            choice = client.chat.completions.create(**options).choices[0]
        else:
            state = ChatCompletionStreamState()
            for chunk in client.chat.completions.create(stream=True, **options):
                state.handle_chunk(chunk)
            choice = state.current_completion_snapshot.choices[0]
        assert choice.message.role == "assistant"
        assert choice.finish_reason == ("tool_calls" if choice.message.tool_calls else "stop")
        messages.append(choice.message.model_dump(exclude_none=True))
        return choice.message

    return ask
