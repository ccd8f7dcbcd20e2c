"""What the report and the review pages share. Each of those is one HTML file that works offline.

Start at `shell.page`, which assembles a page. `markup` builds HTML with all text escaped, and `data` embeds JSON.
Every page also gets base.css, and four scripts: dom.js builds elements, data.js reads the embedded JSON,
markdown.js renders a reply, and attachments.js shows the files that `attachments` embeds.
"""
