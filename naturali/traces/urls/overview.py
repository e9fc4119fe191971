from django.urls import path

from naturali.traces.views import overview, project_search

app_name = "overview"
urlpatterns = [
    path("", overview.show_overview, name="home"),
    path("counts", overview.show_counts, name="counts"),
    path("refresh-signals", overview.refresh_signals, name="refresh-signals"),
    path("search", project_search.search_project, name="search"),
]
