"""What all tables share, whether CSV, TSV or Parquet: headers, cells and rows."""
