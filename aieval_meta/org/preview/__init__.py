"""The preview runner: conversations with the Agent Script on disk, through `sf agent preview`."""
