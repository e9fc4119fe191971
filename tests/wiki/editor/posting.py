from django.http import QueryDict

from wiki.editor.builder import Condition


def browser_data(form, **edits):
    """What a browser would post for the form as it is drawn, after these edits."""
    data = QueryDict(mutable=True)
    for name, value in (form.values | edits).items():
        if isinstance(value, Condition):
            data.update({f"{name}_joiner": value.joiner, f"{name}_cel": value.cel})
            for column in ("field", "operator", "value"):
                data.setlist(f"{name}_{column}", [getattr(row, column) for row in value.rows])
            data.setlist(
                f"{name}_against", ["field" if row.value_is_field else "value" for row in value.rows]
            )
        elif name == "review_members":
            data.setlist(name, value)
        elif isinstance(value, list):
            data.setlist("links", [*data.getlist("links"), *(f"{name}:{id}" for id in value)])
        elif value not in (False, None):
            data[name] = str(value).replace("\n", "\r\n")
    return data


def post(person, path, form, **edits):
    return person.client.post(f"/p/{person.project.id}/{path}", dict(browser_data(form, **edits).lists()))
