"""One module for each part of the benchmark. Its `measure` adds rows to the report."""
