from rest_framework.request import Request
from rest_framework.response import Response

from memory.serializers.ledger import UndoneSerializer
from memory.services.undo import undo_rule, undo_turn
from naturali.api.serializers import Shape
from naturali.api.views import Api, operation


class UndoApi(Api):
    @operation("undoMemoryRule", "Undo everything a memory rule wrote", reply=UndoneSerializer)
    def rule(self, request: Request, memory_rule_id: str, **ids: str) -> Response:
        self.body(Shape)
        return Response(vars(undo_rule(actor=self.actor, rule_id=memory_rule_id)))

    @operation("undoGenerationMemories", "Undo the memories a turn wrote", reply=UndoneSerializer)
    def turn(self, request: Request, generation_id: str, **ids: str) -> Response:
        self.body(Shape)
        return Response(vars(undo_turn(actor=self.actor, generation_id=generation_id)))
