"""The turn pipeline and the traces it leaves."""
