"""Writes who said what to whom, from the store or from log files."""
