from django.apps import AppConfig


class PluginsConfig(AppConfig):
    name = "naturali.plugin_host"
    label = "plugins"  # its tables and migrations are stored under this name
