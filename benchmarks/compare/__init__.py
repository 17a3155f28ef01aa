"""Random programs, run by Tapewalk and by independent implementations."""
