"""BigQuery as the warehouse. Of its modules, only `target` can be imported without Google's clients."""
