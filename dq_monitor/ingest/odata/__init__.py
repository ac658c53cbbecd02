"""Reads an OData entity set from SuccessFactors or SAP Gateway, as text."""
