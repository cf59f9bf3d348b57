"""Lists of papers, written for a reference manager or a spreadsheet."""
