"""The review page: the sheets that people fill in, as one HTML file. What it saves is read like any spreadsheet."""
