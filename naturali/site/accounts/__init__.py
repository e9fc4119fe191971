"""The pages outside any project: signing in, the account and the list of projects."""
