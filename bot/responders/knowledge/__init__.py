"""The responder called `faq`: it answers from the FAQ file, the docs and what it was taught."""
