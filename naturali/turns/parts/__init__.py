"""What turns repeat is stored once for each owner, in `Part` rows, and turns point at it.

A value is written as pieces of text (`formats`), and the pieces are joined into a tree whose ids are digests
(`trees`). So a turn adds only the pieces that are new, and a few rows that join them to the rest.
"""
