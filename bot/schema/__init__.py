"""What every TOML file is built from: kinds of value, shared tables, and clear errors."""
