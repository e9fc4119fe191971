from django.urls import path

from wiki.signals import views

app_name = "signals"
urlpatterns = [
    path("signals", views.list_signals, name="list"),
    path("signals/<signal_id>", views.show_signal, name="detail"),
    path("signals/<signal_id>/status", views.change_status, name="status"),
]
