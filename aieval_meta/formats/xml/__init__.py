"""XML as such: safe parsing, positions, the XSD check, edits and Salesforce's byte form."""

NAMESPACE = "http://soap.sforce.com/2006/04/metadata"
