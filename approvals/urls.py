from django.urls import path

from approvals.views import deciding, desk, editor, follow_up, lists, teaching, teamwork

app_name = "approvals"
urlpatterns = [
    path("approvals", desk.show_queue, name="queue"),
    path("approvals/poll", desk.poll_queue, name="poll"),
    path("approvals/reject", deciding.reject_several, name="reject-several"),
    path("approvals/follow-up", follow_up.show_unfinished, name="unfinished"),
    path("approvals/follow-up/<int:call_number>", follow_up.record_call_outcome, name="call-outcome"),
    path("approvals/recurring", lists.show_recurrences, name="recurrences"),
    path("approvals/history", lists.show_history, name="history"),
    path("approvals/propose", editor.propose, name="propose"),
    path("approvals/synthesize", teaching.run_synthesis, name="synthesize"),
    path("approvals/<approval_id>", desk.show_item, name="item"),
    path("approvals/<approval_id>/approve", deciding.approve_item, name="approve"),
    path("approvals/<approval_id>/edit", deciding.edit_item, name="edit"),
    path("approvals/<approval_id>/reject", deciding.reject_item, name="reject"),
    path("approvals/<approval_id>/note", teamwork.leave_note, name="note"),
    path("approvals/<approval_id>/watch", teamwork.watch_card, name="watch"),
    path("approvals/<approval_id>/cancel", follow_up.cancel_item, name="cancel"),
    path("approvals/<approval_id>/outcome", follow_up.record_outcome, name="outcome"),
    path("approvals/<approval_id>/backtest", teaching.show_backtest, name="backtest"),
    # These also take the id of a flag.
    path("approvals/<objection_id>/readings", teaching.show_readings, name="readings"),
    path("approvals/<objection_id>/readings/model", teaching.poll_model, name="poll-model"),
    path("approvals/<objection_id>/save-rule", teaching.save_rule, name="save-rule"),
    path("approvals/<objection_id>/undo-save", teaching.undo_save, name="undo-save"),
    path("approvals/<objection_id>/rule", editor.edit_draft, name="edit-rule"),
    path("approvals/<objection_id>/strengthen/<rule_id>", teaching.strengthen_rule, name="strengthen"),
]
