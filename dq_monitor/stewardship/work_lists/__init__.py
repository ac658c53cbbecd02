"""An Excel workbook for each owner in a domain, with the failing rows to work through."""
