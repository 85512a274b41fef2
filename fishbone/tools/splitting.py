"""One call, many outputs."""
