from django.urls import path

from wiki.transfer import views

urlpatterns = [
    path("rules/import", views.import_file, name="rule-import"),
    path("rules/export", views.export_file, name="rule-export"),
]
