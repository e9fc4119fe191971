from approvals.api.approvals import ApprovalsApi, TeachingApi
from naturali.api.views import route

urlpatterns = [
    route("approvals", ApprovalsApi, get="list"),
    route("approvals/recurrences", ApprovalsApi, get="recurrences"),
    route("approvals/<approval_id>", ApprovalsApi, get="retrieve"),
    route("approvals/<approval_id>/approve", ApprovalsApi, post="approve"),
    route("approvals/<approval_id>/reject", ApprovalsApi, post="reject"),
    route("approvals/<approval_id>/cancel", ApprovalsApi, post="cancel"),
    route("approvals/<approval_id>/release", ApprovalsApi, post="release"),
    route("approvals/<approval_id>/result", ApprovalsApi, post="report"),
    route("approvals/<approval_id>/rule-draft", TeachingApi, get="draft"),
    route("approvals/<approval_id>/save-as-rule", TeachingApi, post="save"),
]
