"""The review sheets as self-contained HTML pages. A page saves a CSV file, which is read like any filled sheet.

blind.py writes the pages for verdicts and for pairs, and tasks.py the page for tasks. html.py assembles a page from
the scripts and styles in assets/, where app.js is the place to start.
"""
