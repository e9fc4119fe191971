"""The pages of agents, tools and conversations, and the playground."""
