"""The media: terminal, page, workbook and Word file."""
