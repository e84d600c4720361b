"""Commands: overrides in, exit code out."""
