"""Chat networks. Each gives the events of events.py, and none knows of the store."""
