"""Workers. A light loop holds the lease on a run, while a child process that it can kill does the work."""
