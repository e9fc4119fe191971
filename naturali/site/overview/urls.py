from django.urls import path

from naturali.site.overview import search, views

app_name = "overview"
urlpatterns = [
    path("", views.show_overview, name="home"),
    path("counts", views.show_counts, name="counts"),
    path("refresh-signals", views.refresh_signals, name="refresh-signals"),
    path("search", search.search_project, name="search"),
]
