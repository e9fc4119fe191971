from django.urls import path

from naturali.site.demo.tour import show_tour

app_name = "tour"
urlpatterns = [path("tour", show_tour, name="home")]
