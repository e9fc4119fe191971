"""An OpenAI-compatible endpoint in front of an agent's provider."""
