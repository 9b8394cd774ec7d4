"""Settings, credentials, errors, presets, and reading what people type."""
