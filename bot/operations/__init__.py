"""What keeps a bot running: checks, scheduled jobs, health, metrics and benchmarks."""
