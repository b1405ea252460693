class RarmError(Exception):
    """A problem that the user can fix. The message says how."""
