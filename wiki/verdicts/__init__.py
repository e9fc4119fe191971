"""Verdicts that no check can give: the judge model's, and people's."""
