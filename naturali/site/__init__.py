"""What joins the apps: settings, URLs, commands, the three doors, and pages that span apps."""
