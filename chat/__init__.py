"""Chat text, messages and logs: what the models and the bot both build on."""
