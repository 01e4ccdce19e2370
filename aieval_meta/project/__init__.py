"""What an SFDX project declares: its files, and its agents' topics, actions and variables."""
