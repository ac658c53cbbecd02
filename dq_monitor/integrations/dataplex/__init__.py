"""Runs dq's rules as Dataplex scans, and takes in others' scans. Only `client` needs Google's libraries."""
