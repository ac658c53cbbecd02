"""A workbook for each owner in a domain, with the faults to work through."""
