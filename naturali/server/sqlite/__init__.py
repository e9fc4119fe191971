"""Django's SQLite backend, in which the threads of a process queue to write."""
