"""The records of turns: generations, their transcripts and their traces."""

from django.db.models import Count, OuterRef
from rest_framework.request import Request
from rest_framework.response import Response

from approvals.serializers.teaching import FlagSerializer
from approvals.services.flags import flag_call, flag_reply
from naturali.api.views import Api, operation, route
from naturali.core.actor import Can
from naturali.core.errors import Invalid
from naturali.traces.selectors.trace import Trace
from naturali.traces.serializers import (
    FlagCallSerializer,
    GenerationDetailSerializer,
    GenerationFilterSerializer,
    GenerationSerializer,
    TraceDetailSerializer,
    TraceFilterSerializer,
    TraceSerializer,
    TranscriptSerializer,
    for_its_caller,
)
from naturali.turns.changes import changed_since
from naturali.turns.models import Step
from naturali.turns.selectors import access_generation, access_trace, list_generations
from naturali.turns.transcripts import steps_with_data, transcript_of


class GenerationApi(Api):
    @operation(
        "listGenerations",
        "List generations",
        query=GenerationFilterSerializer,
        reply=GenerationSerializer(many=True),
    )
    def list_all(self, request: Request, project_id: str) -> Response:
        filters = self.query(GenerationFilterSerializer)
        generations = list_generations(self.actor)
        if since := filters.pop("since", None):
            generations = changed_since(generations, since)
        return self.page(generations.filter(**filters), GenerationSerializer)

    @operation("getGeneration", "Get a generation", reply=GenerationDetailSerializer)
    def retrieve(self, request: Request, project_id: str, generation_id: str) -> Response:
        generation = access_generation(self.actor, generation_id)
        data = dict(GenerationDetailSerializer(generation).data)
        if self.actor.can(Can.RUN):
            data = for_its_caller(generation, data, "required_action")
            may_be_polled = generation.claimed or generation.idempotency_key  # its caller may have had a 202
            if generation.door_traits.runs_tools and may_be_polled:
                data = for_its_caller(generation, data, "output")
        return Response(data)

    @operation("getGenerationTranscript", "Get a generation's transcript", reply=TranscriptSerializer)
    def transcript(self, request: Request, project_id: str, generation_id: str) -> Response:
        generation = access_generation(self.actor, generation_id)
        return Response(TranscriptSerializer(transcript_of(generation)).data)


class TraceApi(Api):
    @operation("listTraces", "List traces", query=TraceFilterSerializer, reply=TraceSerializer(many=True))
    def list_all(self, request: Request, project_id: str) -> Response:
        steps = Step.objects.filter(generation=OuterRef("pk")).order_by().values("generation")
        traces = list_generations(self.actor).filter(**self.query(TraceFilterSerializer))
        step_count = steps.annotate(n=Count("pk")).values("n")
        return self.page(traces.annotate(step_count=step_count), TraceSerializer)

    @operation("getTrace", "Get a trace with its steps", reply=TraceDetailSerializer)
    def retrieve(self, request: Request, project_id: str, trace_id: str) -> Response:
        generation = access_trace(self.actor, trace_id)
        steps = [
            vars(step) | {"index": index, "data": data}
            for index, (step, data) in enumerate(steps_with_data(generation))
        ]
        trace = vars(generation) | {"steps": steps, "step_count": len(steps)}
        return Response(TraceDetailSerializer(trace).data)

    @operation(
        "flagCall",
        "Say that a call should have been stopped, or correct a reply",
        body=FlagCallSerializer,
        reply={201: FlagSerializer},
    )
    def flag(self, request: Request, project_id: str, trace_id: str) -> Response:
        self.actor.require(Can.REVIEW)
        trace = Trace(access_trace(self.actor, trace_id))
        body = self.body(FlagCallSerializer)
        step, reason = str(body["step"]), body.get("reason", "")
        if trace.is_reply_at(step):
            words = {"reason": reason, "corrected_reply": body.get("corrected_reply", "")}
            flag = flag_reply(actor=self.actor, generation_id=trace.generation.pk, **words)
        elif body.get("corrected_reply"):
            raise Invalid("corrected_reply needs the step of the reply.", field="corrected_reply")
        else:
            flag = flag_call(actor=self.actor, call=trace.call_at(step), reason=reason)
        return Response(FlagSerializer(flag).data, status=201)


urlpatterns = [
    route("generations", GenerationApi, get="list_all"),
    route("generations/<generation_id>", GenerationApi, get="retrieve"),
    route("generations/<generation_id>/transcript", GenerationApi, get="transcript"),
    route("traces", TraceApi, get="list_all"),
    route("traces/<trace_id>", TraceApi, get="retrieve"),
    route("traces/<trace_id>/flags", TraceApi, post="flag"),
]
