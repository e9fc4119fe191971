from django.urls import path

from wiki.views import signals

app_name = "signals"
urlpatterns = [
    path("signals", signals.list_signals, name="list"),
    path("signals/<signal_id>", signals.show_signal, name="detail"),
    path("signals/<signal_id>/status", signals.change_status, name="status"),
]
