"""Whether rules are followed: the counts, and their charts."""
