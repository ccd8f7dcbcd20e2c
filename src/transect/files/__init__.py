"""Reading and writing CSV, JSON and workbook files, whatever they hold. `transect.formats` gives them a meaning.

Start at `rows.read_rows`, the one reader of users' files. It goes through these steps:

- `text` opens the file, unpacks gzip and streams its lines; `encoding` turns the bytes into text.
- `delimited` (CSV, TSV), `workbook` (XLSX, XLS, ODS) or `json_rows` splits the content into cells or objects.
- `layout` finds the header of a spreadsheet among titles and empty rows.

`sheets` gives every cell instead, as `number_formats` displays it, for `build table` to find the table itself.
`errors` lists what can be wrong with a file. `values` converts single values and matches field names, and `decimals`
handles decimal commas. `write_sheet` and `atomic` write files. `attachments` reads inside a task's sheets and PDFs.
"""
