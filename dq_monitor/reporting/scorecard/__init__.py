"""The HTML scorecards: one page for the whole project, and one for each domain."""
