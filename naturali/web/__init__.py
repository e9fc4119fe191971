"""What every page shares: the page decorators, forms, errors, navigation and template tags."""
