"""A sample project: a small coffee shop's support agent, played through the real pipeline."""
