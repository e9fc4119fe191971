"""Save as rule: from a reviewer's words and the call they corrected to a draft. No model, no database."""

from approvals.drafting.correction import Correction
from approvals.drafting.draft import draft_rule

__all__ = ["Correction", "draft_rule"]
