"""Proposes FAQ entries from what a channel has asked and answered."""
