"""The ways in: hosted turns, the OpenAI gateway, the turns API and imports. Each adapts to the pipeline."""
