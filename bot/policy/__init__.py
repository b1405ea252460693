"""Whether to speak, and why. Nothing here does input or output, or reads a clock."""
