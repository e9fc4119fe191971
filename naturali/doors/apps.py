from django.apps import AppConfig


class DoorsConfig(AppConfig):
    name = "naturali.doors"
    label = "transcripts"  # its tables and migrations are stored under this name
