"""The speed benchmark. A file with a `run` is a group; see __main__.py."""
