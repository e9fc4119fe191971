"""Finding the rules that reviewers keep teaching one correction at a time."""
