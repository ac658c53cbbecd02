"""BigQuery as the warehouse. Only `target` and `dialect` can be imported without Google's clients."""
