"""Runs random SQL through live Debezium connectors, and compares stores with the source."""
