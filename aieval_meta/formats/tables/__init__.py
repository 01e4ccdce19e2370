"""Tables as such: CSV and workbooks as rows of text."""
