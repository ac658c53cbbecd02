"""The read layer over DM (`reader`, `rows`), and the scorecard and CSV files that are made from it."""
