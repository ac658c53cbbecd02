"""The export to Google Drive."""
