"""The review sheets as self-contained HTML pages. What a page saves is read like any spreadsheet."""
