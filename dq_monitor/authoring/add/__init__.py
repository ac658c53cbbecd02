"""`dq add`: works out how a file is written and what it holds, and declares it as a source with rules."""
