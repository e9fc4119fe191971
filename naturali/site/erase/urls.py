from django.urls import path

from naturali.site.erase import views

app_name = "erase"
urlpatterns = [path("settings/erase", views.erase, name="form")]
