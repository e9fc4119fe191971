import json

from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from memory.models import OwnerPartition
from memory.search.dialect import dialect
from naturali.embeddings import Embedding, get_embedder
from naturali.site import urls


@csrf_exempt
def floor(request: HttpRequest) -> JsonResponse:
    """The least that a turn could cost: one embedding, one vector query and one committed insert."""
    body, embedder = json.loads(request.body), get_embedder()
    query = Embedding(embedder.id, embedder.embed(body["text"]))
    rows = dialect().nearest([OwnerPartition(**body["partition"])], query, 10)
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO bench_floor (text) VALUES (%s)", [body["text"]])
    return JsonResponse({"found": [row.text for row in rows]})


urlpatterns = [path("floor", floor), *urls.urlpatterns]
