from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("turns", "0004_count_earlier_calls")]
    operations = [migrations.RemoveField(model_name="toolcall", name="ok")]
