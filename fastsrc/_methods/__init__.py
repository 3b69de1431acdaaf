"""One file a method: its options, and what it becomes when fitted."""
