import json

from django.test import Client


class ApiClient:
    """Calls the API with a key. A path without a leading slash is relative to the project.

    Returns the reply's JSON, after asserting its status: a success unless `expect` names another.
    """

    def __init__(self, token, project_id):
        self.token = token
        self.base = f"/v1/projects/{project_id}"
        self._client = Client(headers={"Authorization": f"Bearer {token}"})

    def send(self, method, path, body=None, headers=None):
        """The raw response."""
        path = path if path.startswith("/") else f"{self.base}/{path}"
        data = "" if body is None else json.dumps(body)
        return self._client.generic(method, path, data, "application/json", headers=headers)

    def call(self, method, path, body=None, *, expect=None, headers=None):
        response = self.send(method, path, body, headers)
        assert response.status_code in ([expect] if expect else range(200, 300)), (response, response.content)
        return response.json() if response.content else None

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def patch(self, path, body, **options):
        return self.call("PATCH", path, body, **options)

    def put(self, path, body, **options):
        return self.call("PUT", path, body, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)
