from functools import partial

from rest_framework.request import Request
from rest_framework.response import Response

from approvals import selectors
from approvals.api.waiting import wait_for_decision
from approvals.arguments import masker_for
from approvals.models import Approval, Status
from approvals.serializers import operations
from approvals.serializers.approvals import ApprovalSerializer
from approvals.services import decisions, releases, teamwork
from approvals.services.expiry import expire_if_overdue, expire_overdue
from naturali.api.hangups import should_stop_waiting
from naturali.api.slots import approval_wait
from naturali.api.views import Api, operation
from naturali.core.actor import Can


class ApprovalsApi(Api):
    @operation("getApproval", "Get an item", query=operations.WaitSerializer, reply=ApprovalSerializer)
    def retrieve(self, request: Request, project_id: str, approval_id: str) -> Response:
        seconds = min(self.query(operations.WaitSerializer)["wait"], operations.MAX_WAIT_SECONDS)
        item = self._read(approval_id)
        if seconds and item.status == Status.PENDING:
            with approval_wait():
                wait_for_decision(item.id, seconds, partial(should_stop_waiting, request))
            item = self._read(approval_id)
        return _reply(item)

    @operation(
        "approveApproval", "Approve an item", body=operations.ApproveSerializer, reply=ApprovalSerializer
    )
    def approve(self, request: Request, project_id: str, approval_id: str) -> Response:
        body = self.body(operations.ApproveSerializer)
        return _reply(decisions.approve(actor=self.actor, approval_id=approval_id, **body))

    @operation("rejectApproval", "Reject an item", body=operations.RejectSerializer, reply=ApprovalSerializer)
    def reject(self, request: Request, project_id: str, approval_id: str) -> Response:
        reason = self.body(operations.RejectSerializer).get("reason", "")
        return _reply(decisions.reject(actor=self.actor, approval_id=approval_id, reason=reason))

    @operation(
        "addApprovalNote",
        "Leave a note for the next reviewer",
        body=operations.LeaveNoteSerializer,
        reply=ApprovalSerializer,
    )
    def note(self, request: Request, project_id: str, approval_id: str) -> Response:
        body = self.body(operations.LeaveNoteSerializer)
        return _reply(teamwork.leave_note(actor=self.actor, approval_id=approval_id, **body))

    @operation(
        "cancelApproval",
        "Cancel an item that waits, or an approved call that has not run",
        body=operations.CancelSerializer,
        reply=ApprovalSerializer,
    )
    def cancel(self, request: Request, project_id: str, approval_id: str) -> Response:
        reason = self.body(operations.CancelSerializer).get("reason", "")
        return _reply(decisions.cancel_approval(actor=self.actor, approval_id=approval_id, reason=reason))

    @operation(
        "releaseApproval",
        "Take an approved call to run, once",
        body=operations.ReleaseSerializer,
        reply=operations.ReleasedCallSerializer,
    )
    def release(self, request: Request, project_id: str, approval_id: str) -> Response:
        body = self.body(operations.ReleaseSerializer)
        item = releases.release_approval(actor=self.actor, approval_id=approval_id, **body)
        return Response(masker_for(item).reveal(operations.ReleasedCallSerializer(item).data))

    @operation(
        "reportApprovalResult",
        "Report how a released call went",
        body=operations.ReleaseResultSerializer,
        reply=ApprovalSerializer,
    )
    def report(self, request: Request, project_id: str, approval_id: str) -> Response:
        body = self.body(operations.ReleaseResultSerializer)
        return _reply(releases.report_result(actor=self.actor, approval_id=approval_id, **body))

    @operation(
        "listApprovalRecurrences",
        "List the calls that were held more than once",
        query=operations.RecurrenceFilterSerializer,
        reply=operations.RecurrenceSerializer(many=True),
    )
    def recurrences(self, request: Request, project_id: str) -> Response:
        keys = selectors.recurring_keys(self.actor, **self.query(operations.RecurrenceFilterSerializer))
        found = selectors.load_recurrences(self.actor, self.paginate_queryset(keys) or [])
        return self.get_paginated_response(operations.RecurrenceSerializer(found, many=True).data)

    @operation(
        "listApprovals",
        "List items",
        query=operations.ApprovalFilterSerializer,
        reply=ApprovalSerializer(many=True),
    )
    def list(self, request: Request, project_id: str) -> Response:
        filters = self.query(operations.ApprovalFilterSerializer)
        items = selectors.list_approvals(self.actor)
        if filters.pop("mine"):
            items = selectors.list_awaiting(self.actor)
        expire_overdue(project_id)
        return self.page(items.filter(**filters), ApprovalSerializer)

    def _read(self, approval_id: str) -> Approval:
        return expire_if_overdue(selectors.access_approval(self.actor, approval_id, Can.READ_OUTCOME))


def _reply(item: Approval) -> Response:
    return Response(ApprovalSerializer(item).data)
