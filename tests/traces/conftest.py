from tests.support.reading import read, url  # noqa: F401
from tests.support.rules import add_lookup_rule, add_rule, quote_price, tax_rule  # noqa: F401
