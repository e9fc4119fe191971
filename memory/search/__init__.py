"""Vector and full-text search over memories and wiki pages. Only this package knows the SQL dialect."""
