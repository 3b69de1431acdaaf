"""How work runs: chunks, threads, clusters, memory and progress."""
