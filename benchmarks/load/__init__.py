"""The lecture-hall load test: `make load`."""
