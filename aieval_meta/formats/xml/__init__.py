"""XML as such: safe parsing, positions, the XSD check, edits and Salesforce's byte form."""
