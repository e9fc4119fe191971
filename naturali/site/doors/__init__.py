"""The three ways in: hosted turns, the OpenAI gateway and the turns API. Each adapts one pipeline."""
