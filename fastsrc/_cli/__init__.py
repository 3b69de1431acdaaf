"""The command line: its arguments, its commands and the files that it writes."""
