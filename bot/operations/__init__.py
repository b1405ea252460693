"""What keeps a bot running: start-up, checks, reloads, scheduled jobs, health and metrics."""
