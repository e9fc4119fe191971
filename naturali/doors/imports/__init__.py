"""Reading the logs of an existing agent, which `services.importing` plays as ordinary turns."""
