"""The TOML file of known failures."""
