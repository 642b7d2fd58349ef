"""The published methods: linear templates that slide over a pyramid of features."""
