"""The record of calls that limits count. It spans conversations, and outlives traces."""
