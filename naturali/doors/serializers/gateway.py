from naturali.api.fields import Owner
from naturali.api.serializers import Shape


class CallerSerializer(Shape):
    end_user = Owner()
    tenant = Owner()
    conversation = Owner()
