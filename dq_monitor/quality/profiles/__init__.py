"""What is found with nothing declared: columns' profiles, their gross changes, and where failures gather."""
