from django.apps import AppConfig


class PluginsConfig(AppConfig):
    name = "naturali.site.plugins"

    def ready(self) -> None:
        import naturali.site.plugins.events  # noqa: F401  (it listens to the wiki)
