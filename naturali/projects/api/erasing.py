from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.views import Api, operation
from naturali.projects.serializers.erasing import EraseSerializer, ErasureSerializer
from naturali.projects.services.erasing import erase_end_user


class EraseApi(Api):
    @operation("eraseEndUser", "Erase an end user", body=EraseSerializer, reply={202: ErasureSerializer})
    def erase(self, request: Request, project_id: str) -> Response:
        """Deletes their memories and rules, and blanks their text everywhere else. Ids and counts stay."""
        erasure = erase_end_user(actor=self.actor, **self.body(EraseSerializer))
        return Response(ErasureSerializer(erasure).data, status=202)
