from django.urls import path

from naturali.projects.views import erasing

app_name = "erase"
urlpatterns = [path("settings/erase", erasing.erase, name="form")]
