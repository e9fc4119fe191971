from django.urls import path

from approvals.views import desk, editor, lists, teaching

app_name = "approvals"
urlpatterns = [
    path("approvals", desk.show_queue, name="queue"),
    path("approvals/poll", desk.poll_queue, name="poll"),
    path("approvals/reject", desk.reject_several, name="reject-several"),
    path("approvals/follow-up", lists.show_unfinished, name="unfinished"),
    path("approvals/follow-up/<int:call_number>", lists.record_call_outcome, name="call-outcome"),
    path("approvals/recurring", lists.show_recurrences, name="recurrences"),
    path("approvals/history", lists.show_history, name="history"),
    path("approvals/propose", editor.propose, name="propose"),
    path("approvals/synthesize", teaching.run_synthesis, name="synthesize"),
    path("approvals/<approval_id>", desk.show_item, name="item"),
    path("approvals/<approval_id>/approve", desk.approve_item, name="approve"),
    path("approvals/<approval_id>/edit", desk.edit_item, name="edit"),
    path("approvals/<approval_id>/reject", desk.reject_item, name="reject"),
    path("approvals/<approval_id>/cancel", lists.cancel_item, name="cancel"),
    path("approvals/<approval_id>/outcome", lists.record_outcome, name="outcome"),
    path("approvals/<approval_id>/backtest", teaching.show_backtest, name="backtest"),
    path("approvals/<approval_id>/save-rule", teaching.save_rule, name="save-rule"),
    path("approvals/<approval_id>/rule", editor.edit_draft, name="edit-rule"),
    path("approvals/<approval_id>/strengthen/<rule_id>", teaching.strengthen_rule, name="strengthen"),
]
