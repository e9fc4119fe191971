from django.urls import path

from naturali.site.traces import corrections, listing, replaying, views, why

app_name = "traces"
urlpatterns = [
    path("traces", listing.list_traces, name="list"),
    path("traces/<trace_id>", views.show_trace, name="detail"),
    path("traces/<trace_id>/panel", views.show_panel, name="panel"),
    path("traces/<trace_id>/steps/<int:index>/<slug:part>", views.download, name="download"),
    path("traces/<trace_id>/why", why.explain_rules, name="why"),
    path("traces/<trace_id>/teach", corrections.teach_rule, name="teach"),
    path("traces/<trace_id>/replay", replaying.replay, name="replay"),
    path("firings/<firing_id>/verdict", corrections.change_verdict, name="verdict"),
]
