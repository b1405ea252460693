"""What the models read of a message: calls, mentions, cues and vectors."""
