"""Reading and writing CSV, JSON and workbook files, whatever they hold."""
