from django.urls import path

from naturali.demo.views.tour import show_tour

app_name = "tour"
urlpatterns = [path("tour", show_tour, name="home")]
