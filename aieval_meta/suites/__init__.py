"""The one way in for suites: finds them, reads them, and pairs a spec with its XML."""
