from rest_framework.request import Request
from rest_framework.response import Response

from approvals.figures import approval_figures
from approvals.serializers.figures import ApprovalFiguresSerializer, FiguresPeriodSerializer
from naturali.api.views import Api, operation


class ApprovalFiguresApi(Api):
    @operation(
        "getApprovalFigures",
        "Get how held calls ended, how long decisions took, and which rules held them",
        query=FiguresPeriodSerializer,
        reply=ApprovalFiguresSerializer,
    )
    def retrieve(self, request: Request, project_id: str) -> Response:
        figures = approval_figures(self.actor, **self.query(FiguresPeriodSerializer))
        return Response(ApprovalFiguresSerializer(figures).data)
