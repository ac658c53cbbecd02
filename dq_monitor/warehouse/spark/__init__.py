"""Spark as the warehouse. Its modules `target` and `dialect` can be imported without pyspark."""
