"""LiteLLM's proxy, as bare as it comes: one key, and no database, callbacks, guardrails or cache."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from naturali.bench.chat import Endpoint
from naturali.bench.servers import free_port, running
from naturali.bench.upstream import MODELS

# It fetches each of these from GitHub unless it is told to use the copy that it ships.
_LOCAL = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
_ENVIRONMENT = {f"LITELLM_LOCAL_{name}": "True" for name in _LOCAL} | {
    "LITELLM_TELEMETRY_DISABLED": "true",
    "LITELLM_MODE": "PRODUCTION",  # reads no .env file
    "LITELLM_LOG": "ERROR",
}


@contextmanager
def litellm_proxy(program: Path, upstream_url: str) -> Iterator[Endpoint]:
    port, key = free_port(), f"sk-{secrets.token_hex(24)}"
    provider = {"api_base": upstream_url, "api_key": "none"}
    models = [
        {"model_name": name, "litellm_params": provider | {"model": f"openai/{name}"}} for name in MODELS
    ]
    with TemporaryDirectory(prefix="naturali-bench-") as folder:
        config = Path(folder, "config.yaml")
        config.write_text(json.dumps({"model_list": models, "general_settings": {"master_key": key}}))
        line = [str(program), "--config", str(config), "--host", "127.0.0.1", "--port", str(port)]
        environment = _ENVIRONMENT | {"HOME": folder}
        with running(line, environment, Path(folder, "serve.log"), port, "/health/liveliness"):
            yield Endpoint(port, "/v1/chat/completions", key)
