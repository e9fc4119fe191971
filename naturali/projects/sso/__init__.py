"""OpenID Connect: talking to the provider, and reading what it says of a person."""
