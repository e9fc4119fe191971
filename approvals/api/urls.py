from approvals.api.approvals import ApprovalsApi
from approvals.api.figures import ApprovalFiguresApi
from approvals.api.teaching import ApprovalTeachingApi, FlagApi
from naturali.api.views import route

urlpatterns = [
    route("approvals", ApprovalsApi, get="list"),
    route("approvals/figures", ApprovalFiguresApi, get="retrieve"),
    route("approvals/recurrences", ApprovalsApi, get="recurrences"),
    route("approvals/<approval_id>", ApprovalsApi, get="retrieve"),
    route("approvals/<approval_id>/approve", ApprovalsApi, post="approve"),
    route("approvals/<approval_id>/reject", ApprovalsApi, post="reject"),
    route("approvals/<approval_id>/notes", ApprovalsApi, post="note"),
    route("approvals/<approval_id>/cancel", ApprovalsApi, post="cancel"),
    route("approvals/<approval_id>/release", ApprovalsApi, post="release"),
    route("approvals/<approval_id>/result", ApprovalsApi, post="report"),
    route("approvals/<approval_id>/rule-draft", ApprovalTeachingApi, get="draft"),
    route("approvals/<approval_id>/save-as-rule", ApprovalTeachingApi, post="save"),
    route("approvals/<approval_id>/undo-save", ApprovalTeachingApi, post="undo"),
    route("flags/<flag_id>", FlagApi, get="retrieve"),
    route("flags/<flag_id>/rule-draft", FlagApi, get="draft"),
    route("flags/<flag_id>/save-as-rule", FlagApi, post="save"),
    route("flags/<flag_id>/undo-save", FlagApi, post="undo"),
]
