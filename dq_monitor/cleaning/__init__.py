"""What Python does before and after dbt builds a silver or gold table. The macros apply the rules."""
