"""Clients of outside services: Dataplex, Google Drive, Qlik and Cloud Monitoring."""
